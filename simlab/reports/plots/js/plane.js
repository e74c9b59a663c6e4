// Fits a figure of the teaching plane to its plot. It follows chart.js in one script.

const LEGEND_ROW = 19; // pixels
const LEGEND_COLUMN = 165; // pixels, which hold a mark and the longest name

// The plane's height over its width.
function tallness({ xaxis, yaxis }) {
  return yaxis.range[1] / xaxis.range[1];
}

// The layout in which the plane takes the whole width, and the legend has just its room below.
function withLegendBelow({ data, layout }, width) {
  const columns = Math.max(1, Math.floor(width / LEGEND_COLUMN));
  const below = LEGEND_ROW * Math.ceil(data.filter(({ showlegend }) => showlegend).length / columns) + 10;
  const entries = { orientation: "h", entrywidth: 0.99 / columns, entrywidthmode: "fraction", font: { size: 12 } };
  return {
    ...layout,
    height: Math.round(width * tallness(layout)) + below,
    legend: { ...layout.legend, ...entries, x: 0, y: 0, yanchor: "top", maxheight: below },
    margin: { ...layout.margin, r: 1, b: below },
  };
}

// A still picture of the plane, whose height follows its width.
function createPlane(parent, Plotly) {
  const chart = createChart(parent, Plotly);
  let latest;
  function draw() {
    const { name, figure } = latest;
    chart.update({ name, figure: { ...figure, layout: withLegendBelow(figure, chart.plot.clientWidth) } });
  }
  new ResizeObserver(() => latest && requestAnimationFrame(draw)).observe(chart.toolbar);
  return {
    update(data) {
      latest = data;
      draw();
    },
  };
}
