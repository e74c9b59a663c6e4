// The projection on which cases are picked. It follows chart.js in one script.
//
// A row's id is its position in the table; a generated point's is negative. Each edit is numbered,
// and resent until the data say that the server has applied it, so none is lost or applied twice.
// Until then it is replayed over the server's picks, so a ring appears at once.

const TOOLS = {
  pan: ["Click", "Click a case to pick or unpick it; drag to move the view"],
  lasso: ["Lasso", "Draw round cases to pick them; hold Alt to unpick them"],
  select: ["Box", "Drag a box over cases to pick them; hold Alt to unpick them"],
  zoom: ["Zoom", "Drag a box to zoom in"],
};
const CLICK_SLOP = 5; // pixels that a pointer may travel during a click
const CLICK_REACH = 14; // pixels from a click to the case that it takes

function span(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const margin = 0.06 * (high - low) || 1;
  return [low - margin, high + margin];
}

function createPicker(parent, Plotly, send) {
  const chart = createChart(parent, Plotly, { doubleClick: false });
  const { plot, toolbar } = chart;
  const client = Math.random().toString(36).slice(2);
  let latest, press, listening, picked, view, ranges, zoomed;
  let resets = 0;
  let draws = 0;
  let pending = [];
  let count = 0;
  let tool = "pan";
  let alt = false;

  const buttons = Object.entries(TOOLS).map(([mode, [label, hint]]) => [
    mode,
    addButton(toolbar, label, hint, () => {
      tool = mode;
      draw();
    }),
  ]);
  addButton(toolbar, "Reset view", "Show every case", () => {
    [zoomed, ranges] = [false, null];
    resets += 1;
    draw();
  });
  const hint = addElement(toolbar, "span", "simlab-hint");

  function* cases(traces) {
    for (const trace of traces) {
      if (trace.visible === "legendonly") continue;
      for (const [i, id] of (trace.customdata ?? []).entries()) yield { id, x: trace.x[i], y: trace.y[i] };
    }
  }

  function draw() {
    if (press) return; // redrawing would break the drag; it follows the release
    picked = new Set(latest.picked);
    for (const { add, ids } of pending) for (const id of ids) add ? picked.add(id) : picked.delete(id);
    const all = [...cases(latest.figure.data)];
    const at = (ids) => {
      const chosen = all.filter(({ id }) => ids.has(id));
      return { x: chosen.map(({ x }) => x), y: chosen.map(({ y }) => y) };
    };
    const rings = latest.figure.data.at(-1);
    const halo = { symbol: "square-open", size: 32, line: { width: 2 } };
    const data = [
      ...latest.figure.data.slice(0, -1),
      { ...rings, ...at(new Set([...picked].filter((id) => id >= 0))), showlegend: false },
      { ...rings, ...at(new Set(latest.highlighted)), marker: halo, meta: "ink", showlegend: false },
    ].map((trace) => ({ ...trace, selectedpoints: null, unselected: { marker: { opacity: trace.marker.opacity ?? 1 } } }));
    // The ranges are held, so that no case shifts under the pointer. They are fitted again only for
    // another projection, or for new points out of sight when the user has not zoomed.
    const within = (value, [low, high]) => low <= value && value <= high;
    if (view !== latest.view) [view, zoomed, ranges] = [latest.view, false, null];
    if (ranges && !zoomed && !all.every(({ x, y }) => within(x, ranges[0]) && within(y, ranges[1]))) ranges = null;
    ranges ??= [span(all.map(({ x }) => x)), span(all.map(({ y }) => y))];
    const layout = { ...latest.figure.layout, dragmode: tool, selections: [], selectionrevision: ++draws, uirevision: `${view} ${resets}` };
    layout.xaxis = { ...layout.xaxis, range: ranges[0] };
    layout.yaxis = { ...layout.yaxis, range: ranges[1] };
    chart.update({ name: "reference-set", figure: { data, layout } });
    for (const [mode, button] of buttons) button.setAttribute("aria-pressed", mode === tool);
    hint.textContent = TOOLS[tool][1];
    if (plot.on && !listening) {
      listening = true;
      plot.on("plotly_relayout", (change) => {
        if (!Object.keys(change).some((key) => key.includes("range"))) return;
        [zoomed, ranges] = [true, [[...plot.layout.xaxis.range], [...plot.layout.yaxis.range]]];
      });
      plot.on("plotly_selected", (selection) => {
        const ids = (selection?.points ?? []).map((point) => point.customdata).filter(Number.isInteger);
        if (ids.length) setTimeout(edit, 0, !alt, ids);
      });
    }
  }

  function edit(add, ids) {
    pending.push({ number: ++count, add, ids, table: latest.table });
    send({ client, edits: [...pending] });
    draw();
  }

  // Plotly's own click event needs a hover first, which a quick click or a touch does not give.
  function click({ clientX, clientY }) {
    const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
    const [[left, right], [bottom, top]] = ranges;
    let nearest;
    let reach = CLICK_REACH;
    for (const { id, x, y } of cases(plot.data)) {
      const dx = area.left + (area.width * (x - left)) / (right - left) - clientX;
      const dy = area.top + (area.height * (top - y)) / (top - bottom) - clientY;
      // Of cases drawn on one spot, a picked one wins, so that a second click unpicks it.
      const distance = Math.hypot(dx, dy) - (picked.has(id) ? 0.01 : 0);
      if (distance < reach) [nearest, reach] = [id, distance];
    }
    if (nearest !== undefined) edit(nearest >= 0 && !picked.has(nearest), [nearest]);
  }

  plot.addEventListener("pointerdown", (down) => {
    if (down.button !== 0 || !down.target.classList.contains("nsewdrag")) return;
    press = down;
    const done = new AbortController();
    // The farthest that the pointer gets, since a lasso ends where it began.
    let travel = 0;
    const move = ({ clientX, clientY }) => {
      travel = Math.max(travel, Math.hypot(clientX - down.clientX, clientY - down.clientY));
    };
    window.addEventListener("pointermove", move, { signal: done.signal });
    const release = (up) => {
      done.abort();
      press = null;
      alt = up.altKey;
      // Plotly finishes its own gesture on the mouseup that follows this event.
      setTimeout(() => {
        if (up.type === "pointerup" && travel <= CLICK_SLOP) click(up);
        draw();
      });
    };
    for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, release, { signal: done.signal });
  }, true);

  return {
    update(data) {
      latest = data;
      pending = pending.filter(({ number }) => number > (data.applied[client] ?? 0));
      draw();
    },
  };
}
