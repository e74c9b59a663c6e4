// A Plotly figure that takes its colours from the page around it, with SVG and PNG downloads.
// The app, the Jupyter picker and the HTML report all draw through this file.

const GRID = "rgba(138, 143, 156, 0.22)";
const NARROW = 480; // px
const LEAST_SUBPLOT = 180; // px; narrower plots stand one above the other, if their figure says how
const [TICKS_ROOM, TITLE_ROOM] = [48, 56]; // px beside a plot for its tick labels, and for its axis title
const NAMES_SHARE = 0.42; // the most that the names along a vertical axis may take of the width
const LETTER = 6.6; // px, on average
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };

function addElement(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function addButton(parent, text, title, onclick) {
  return Object.assign(addElement(parent, "button", "", text), { type: "button", title, onclick });
}

// Resolves to plotly.js once the loader has evaluated it. Until then a notice of this height stands
// in the parent, and says that the script is on its way, or that it failed and what to do.
function plotlyReady(parent, height = 0) {
  if (window.simlabPlotly) return Promise.resolve(window.simlabPlotly);
  const notice = Object.assign(addElement(parent, "div", "simlab-notice"), { role: "status" });
  notice.style.minHeight = `${height}px`;
  return new Promise((resolve) => {
    function follow() {
      if (!window.simlabPlotly) return showStatus(notice, window.simlabPlotlyStatus);
      window.removeEventListener("simlab-plotly", follow);
      notice.remove();
      resolve(window.simlabPlotly);
    }
    window.addEventListener("simlab-plotly", follow);
    follow();
  });
}

function showStatus(notice, status) {
  notice.replaceChildren();
  notice.dataset.state = status?.state ?? "loading";
  if (notice.dataset.state !== "failed") return addElement(notice, "span", "", "Loading the chart…");
  addElement(notice, "b", "", "This chart cannot be drawn, because plotly.js did not load.");
  const advice = "Try again, or reload the page. If that fails, ask whoever hosts simlab to let this address through:";
  addElement(notice, "span", "", `${advice} ${status.address}`);
  addButton(notice, "Try again", "Load plotly.js again", () => window.simlabLoadPlotly());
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

// A tick label of at most so many letters. It is escaped HTML, and may begin with a coloured mark.
// If short_names has left out its middle, what follows that gap tells it from the others.
function abridged(label, most) {
  const [, mark, name] = String(label).match(/^(<span.*?<\/span> |)(.*)$/s);
  let letters = name.match(/&#?\w+;|./gsu) ?? [];
  if (letters.length <= most || name.includes("<")) return label;
  const gap = letters.slice(0, -1).indexOf("…");
  if (gap >= 0) letters = letters.slice(gap);
  if (letters.length <= most) return mark + letters.join("");
  const endLength = letters.includes("…") ? 0 : Math.floor((most - 1) / 2);
  return mark + [...letters.slice(0, most - 1 - endLength), "…", ...letters.slice(letters.length - endLength)].join("");
}

// The layout with names that leave most of the width to the plot. Hovering shows them in full.
function withShortNames(layout, width) {
  const most = Math.max(8, Math.floor((NAMES_SHARE * width) / LETTER));
  const changed = { ...layout };
  for (const name of ["xaxis", "yaxis"]) {
    const ticktext = layout[name]?.ticktext?.map?.((label) => abridged(label, most));
    if (ticktext) changed[name] = { ...layout[name], ticktext };
  }
  return changed;
}

// The layout with room for the labels between plots of one width that stand side by side, and the
// width in pixels that this leaves to each. Plotly makes room only at the figure's edges.
function withGaps(layout, width) {
  const names = Object.keys(layout).filter((name) => name.startsWith("xaxis") && layout[name].domain);
  const starts = [...new Set(names.map((name) => layout[name].domain[0]))].sort((a, b) => a - b);
  const shares = names.map((name) => layout[name].domain[1] - layout[name].domain[0]);
  if (starts.length < 2 || Math.max(...shares) - Math.min(...shares) > 0.01) return { layout, each: width };
  const inner = names.filter((name) => layout[name].domain[0] > starts[0]);
  const titled = inner.some((name) => layout[name.replace("x", "y")]?.title?.text);
  const room = TICKS_ROOM + (titled ? TITLE_ROOM : 0);
  const gap = Math.max(room / (width - room), starts[1] - starts[0] - shares[0]);
  const share = Math.max((1 - gap * (starts.length - 1)) / starts.length, 0);
  if (!share) return { layout, each: 0 };
  const changed = { ...layout };
  for (const name of names) {
    const left = starts.indexOf(layout[name].domain[0]) * (share + gap);
    changed[name] = { ...layout[name], domain: [left, Math.min(left + share, 1)] };
  }
  return { layout: changed, each: share * (width - room) };
}

// The figure for a plot of this width. Its layout.meta.narrow may change the height and the axes.
function fitted(wide, width) {
  const data = width < NARROW ? wide.data.map(withBarOnTop) : wide.data;
  const named = withShortNames(wide.layout, width);
  const { layout, each } = withGaps(named, width);
  if (!named.meta?.narrow || (width >= NARROW && each >= LEAST_SUBPLOT)) return { data, layout };
  const { height, ...axes } = named.meta.narrow;
  const narrow = { ...named, height };
  for (const name in axes) narrow[name] = { ...named[name], ...axes[name] };
  return { data, layout: narrow };
}

function addDownloads(root, getShown) {
  const downloads = addElement(root, "div", "simlab-downloads");
  for (const format of ["svg", "png"]) {
    addButton(downloads, format.toUpperCase(), `Download this figure as ${format.toUpperCase()}`, async () => {
      const { figure, name } = getShown();
      const printed = inked(figure, "rgb(30, 32, 40)", "#ffffff", "Helvetica, Arial, sans-serif");
      const size = { width: root.clientWidth, height: figure.layout.height };
      const Plotly = await plotlyReady(root);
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
    // A transition moves only the marks, and would leave them on the axes of the old width.
    const before = plot.layout?.width;
    if (layout.width !== before) delete layout.transition;
    const drawing = Plotly.react(plot, data, layout, { ...CONFIG, ...config });
    // A legend that now needs fewer lines is placed by the old margin, until it is drawn again.
    if (before && layout.width > before) drawing.then(() => plot.data && Plotly.redraw(plot));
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
