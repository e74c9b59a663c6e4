// A Plotly figure that takes its colours from the page around it, with SVG and PNG downloads.
// The app, the Jupyter picker and the HTML report all draw through this file.

const GRID = "rgba(138, 143, 156, 0.22)";
const NARROW = 480; // px
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };

// Resolves to plotly.js once the loader has evaluated it.
function plotlyReady() {
  return new Promise((resolve) => {
    if (window.simlabPlotly) resolve(window.simlabPlotly);
    else window.addEventListener("simlab-plotly", () => resolve(window.simlabPlotly), { once: true });
  });
}

function addElement(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function addButton(parent, text, title, onclick) {
  return Object.assign(addElement(parent, "button", "", text), { type: "button", title, onclick });
}

// A copy of the figure in the given text colour.
function inked(figure, ink, paper, family) {
  const { data, layout } = structuredClone(figure);
  const dark = ink.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) > 384;
  layout.font = { color: ink, family, size: 14 };
  layout.paper_bgcolor = layout.plot_bgcolor = paper;
  const bgcolor = dark ? "rgba(34, 37, 46, 0.92)" : "rgba(255, 255, 255, 0.92)";
  Object.assign(layout.hoverlabel, { bgcolor, bordercolor: "#8a8f9c", font: { color: ink, family, size: 13 } });
  for (const axis of ["xaxis", "yaxis"]) layout.template.layout[axis].gridcolor = GRID;
  for (const trace of data) {
    if (trace.meta === "ink" || trace.meta === "rings") trace.marker.color = ink;
    else if (trace.marker?.line) trace.marker.line.color = ink;
    if (trace.textfont) trace.textfont.color = ink;
  }
  return { data, layout };
}

// The trace with its markers' colour bar above the plot, where it takes none of the width.
function withBarOnTop(trace) {
  const bar = trace.marker?.colorbar;
  if (!bar) return trace;
  const place = { orientation: "h", xref: "container", yref: "container", y: 1, yanchor: "top", len: 0.86, tickangle: 0 };
  const colorbar = { ...bar, ...place, tickfont: { size: 12 }, title: { ...bar.title, side: "top" } };
  return { ...trace, marker: { ...trace.marker, colorbar } };
}

// The figure for a plot of this width. Its layout.meta.narrow may change the height and the axes.
function fitted(wide, width) {
  if (width >= NARROW) return wide;
  const figure = { ...wide, data: wide.data.map(withBarOnTop) };
  const narrow = figure.layout.meta?.narrow;
  if (!narrow) return figure;
  const { height, ...axes } = narrow;
  const layout = { ...figure.layout, height };
  for (const name in axes) layout[name] = { ...layout[name], ...axes[name] };
  return { ...figure, layout };
}

function addDownloads(root, getShown) {
  const downloads = addElement(root, "div", "simlab-downloads");
  for (const format of ["svg", "png"]) {
    addButton(downloads, format.toUpperCase(), `Download this figure as ${format.toUpperCase()}`, async () => {
      const { figure, name } = getShown();
      const printed = inked(figure, "rgb(30, 32, 40)", "#ffffff", "Helvetica, Arial, sans-serif");
      const size = { width: root.clientWidth, height: figure.layout.height };
      const Plotly = await plotlyReady();
      Plotly.downloadImage(printed, { format, filename: name, scale: format === "png" ? 2 : 1, ...size });
    });
  }
}

function createChart(parent, Plotly, config = {}) {
  const root = addElement(parent, "div", "simlab-chart");
  const toolbar = addElement(root, "div", "simlab-toolbar");
  const plot = addElement(root, "div", "simlab-plot");
  let figure, name, drawnInk;
  addDownloads(root, () => ({ figure: fitted(figure, plot.clientWidth), name }));

  function redraw() {
    if (!figure || !plot.clientWidth) return;
    const style = getComputedStyle(root);
    drawnInk = style.color;
    const { data, layout } = inked(fitted(figure, plot.clientWidth), drawnInk, "rgba(0,0,0,0)", style.fontFamily);
    plot.style.height = `${layout.height}px`;
    // While uirevision stays the same, Plotly keeps the user's zoom.
    layout.uirevision ??= name;
    layout.width = plot.clientWidth;
    Plotly.react(plot, data, layout, { ...CONFIG, ...config });
  }

  const resizes = new ResizeObserver(() => plot.clientWidth !== plot.layout?.width && redraw());
  resizes.observe(root);
  // No event tells of a change of theme, or of the page dropping this element.
  let absences = 0;
  const watch = setInterval(() => {
    absences = root.isConnected ? 0 : absences + 1;
    if (absences > 120) {
      clearInterval(watch);
      resizes.disconnect();
      Plotly.purge(plot);
    } else if (!absences && getComputedStyle(root).color !== drawnInk) redraw();
  }, 500);

  return {
    toolbar,
    plot,
    update(data) {
      ({ figure, name } = data);
      root.dataset.name = name;
      plot.style.height = `${figure.layout.height}px`;
      redraw();
    },
  };
}
