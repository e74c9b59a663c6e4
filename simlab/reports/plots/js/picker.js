// The projection on which cases are picked. It follows chart.js in one script.
//
// A row's id is its position in the table; a point's is negative. Each edit is numbered,
// and resent until the data say that the server has applied it, so none is lost or applied twice.
// Until then it is replayed over the server's picks, so a ring appears at once.
// If the data say `chooses`, nothing is picked: a click names one case, which is all that is sent.

const TOOLS = {
  choose: ["Click", "Click a case to search"],
  pan: ["Click", "Click a case to pick or unpick it; drag to move the view"],
  lasso: ["Lasso", "Draw around cases to pick them; hold Alt to unpick them"],
  select: ["Box", "Drag a box over cases to pick them; hold Alt to unpick them"],
  zoom: ["Zoom", "Drag a box to zoom in"],
  place: ["Place", "Click to place an ideal case; drag a star to move it"],
  inspect: ["Explain", "Click a case to see what is predicted for it and why, or to change its label"],
};
const DRAWING = ["lasso", "select", "zoom"]; // with any other tool, a drag moves the view
const CLICK_SLOP = 5; // pixels that a pointer may travel during a click
const CLICK_REACH = 14; // pixels from a click to the case that it takes
const POLLS = [500, 2000]; // the first and the longest wait, in ms, for advice that is not ready

function span(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const margin = 0.06 * (high - low) || 1;
  return [low - margin, high + margin];
}

// The traces with one point at a new spot.
function withMove(traces, { move, xy }) {
  return traces.map((trace) => {
    const i = trace.customdata?.indexOf(move) ?? -1;
    return i < 0 ? trace : { ...trace, x: trace.x.with(i, xy[0]), y: trace.y.with(i, xy[1]) };
  });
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
  let dragged, poll;
  let [polls, patience] = [0, POLLS[0]];

  const buttons = Object.entries(TOOLS).map(([mode, [label, hint]]) => [
    mode,
    addButton(toolbar, label, hint, () => {
      tool = mode;
      draw();
    }),
  ]);
  const classes = Object.assign(addElement(toolbar, "select", ""), { ariaLabel: "Class of the new case" });
  const number = Object.assign(addElement(toolbar, "input", ""), { type: "number", step: "any", required: true });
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
    if (press && !dragged) return; // redrawing would break Plotly's drag; it follows the release
    const picks = !latest.chooses;
    const places = latest.classes.length > 0 || Boolean(latest.number);
    const offered = { choose: !picks, pan: picks, lasso: picks, select: picks, zoom: true, place: places, inspect: Boolean(latest.inspects) };
    if (!offered[tool]) tool = picks ? "pan" : "choose";
    const highlighted = picks ? latest.highlighted : pending.slice(-1).map(({ inspect }) => inspect);
    picked = new Set(latest.picked);
    for (const { add, ids } of pending) for (const id of ids ?? []) add ? picked.add(id) : picked.delete(id);
    const traces = [...pending, dragged].filter((edit) => edit?.move).reduce(withMove, latest.figure.data);
    const all = [...cases(traces)];
    const at = (ids) => {
      const chosen = all.filter(({ id }) => ids.has(id));
      return { x: chosen.map(({ x }) => x), y: chosen.map(({ y }) => y) };
    };
    const rings = latest.figure.data.at(-1);
    const halo = { symbol: "square-open", size: 32, line: { width: 2 } };
    const data = [
      ...traces.slice(0, -1),
      { ...rings, ...at(new Set([...picked].filter((id) => id >= 0))), showlegend: false },
      { ...rings, ...at(new Set(highlighted)), marker: halo, meta: "ink", showlegend: false },
    ].map((trace) => ({ ...trace, selectedpoints: null, unselected: { marker: { opacity: trace.marker.opacity ?? 1 } } }));
    // The ranges are held, so that no case shifts under the pointer. They are fitted again only for
    // another projection, or for new points out of sight when the user has not zoomed.
    const within = (value, [low, high]) => low <= value && value <= high;
    if (view !== latest.view) [view, zoomed, ranges] = [latest.view, false, null];
    if (!picks && !zoomed) ranges = null; // only the query moves, and a far one must not stretch them for good
    if (ranges && !zoomed && !all.every(({ x, y }) => within(x, ranges[0]) && within(y, ranges[1]))) ranges = null;
    ranges ??= [span(all.map(({ x }) => x)), span(all.map(({ y }) => y))];
    const layout = { ...latest.figure.layout, dragmode: DRAWING.includes(tool) ? tool : "pan", selections: [], selectionrevision: ++draws, uirevision: `${view} ${resets}` };
    layout.xaxis = { ...layout.xaxis, range: ranges[0] };
    layout.yaxis = { ...layout.yaxis, range: ranges[1] };
    chart.update({ name: picks ? "reference-set" : "matches", figure: { data, layout } });
    for (const [mode, button] of buttons) {
      button.setAttribute("aria-pressed", mode === tool);
      button.hidden = !offered[mode];
    }
    classes.hidden = tool !== "place" || Boolean(latest.number);
    number.hidden = tool !== "place" || !latest.number;
    if (latest.number && number.dataset.table !== latest.table) {
      number.dataset.table = latest.table;
      number.value = latest.number.value;
      number.ariaLabel = number.title = `${latest.number.name} of the new case`;
    }
    if (String([...classes.options].map(({ label }) => label)) !== String(latest.classes)) {
      classes.replaceChildren(...latest.classes.map((name, code) => new Option(name, code)));
    }
    hint.textContent = number.hidden ? TOOLS[tool][1] : "Type an outcome, then click to place an ideal case";
    if (plot.on && !listening) {
      listening = true;
      plot.on("plotly_relayout", (change) => {
        if (!Object.keys(change).some((key) => key.includes("range"))) return;
        [zoomed, ranges] = [true, [[...plot.layout.xaxis.range], [...plot.layout.yaxis.range]]];
      });
      plot.on("plotly_selected", (selection) => {
        const ids = (selection?.points ?? []).map((point) => point.customdata).filter(Number.isInteger);
        if (ids.length) setTimeout(edit, 0, { add: !alt, ids });
      });
    }
  }

  function edit(change) {
    pending.push({ ...change, number: ++count, table: latest.table, view });
    patience = POLLS[0];
    clearTimeout(poll);
    send({ client, edits: [...pending] });
    draw();
  }

  // The pointer in the plot's own units, and the pixels in one unit of each axis.
  function locate({ clientX, clientY }) {
    const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
    const [[left, right], [bottom, top]] = ranges;
    const scale = [area.width / (right - left), area.height / (top - bottom)];
    return { xy: [left + (clientX - area.left) / scale[0], top - (clientY - area.top) / scale[1]], scale };
  }

  // Plotly's own click event needs a hover first, which a quick click or a touch does not give.
  function caseAt(event, wanted = () => true) {
    const { xy, scale } = locate(event);
    let nearest;
    let reach = CLICK_REACH;
    for (const { id, x, y } of cases(plot.data)) {
      // Of cases drawn on one spot, a picked one wins, so that a second click unpicks it.
      const distance = Math.hypot((x - xy[0]) * scale[0], (y - xy[1]) * scale[1]) - (picked.has(id) ? 0.01 : 0);
      if (distance < reach && wanted(id)) [nearest, reach] = [id, distance];
    }
    return nearest;
  }

  function click(event) {
    if (tool === "place") {
      if (latest.number && !number.reportValidity()) return;
      return edit({ place: Number((latest.number ? number : classes).value), xy: locate(event).xy });
    }
    const names = tool === "inspect" || latest.chooses;
    const id = caseAt(event, (id) => !names || id >= 0);
    if (id !== undefined) edit(names ? { inspect: id } : { add: id >= 0 && !picked.has(id), ids: [id] });
  }

  let held; // the point under a pressed pointer, whose drag Plotly must not see
  for (const type of ["mousedown", "touchstart"]) {
    plot.addEventListener(type, (event) => held && event.stopPropagation(), true);
  }

  plot.addEventListener("pointerdown", (down) => {
    if (down.button !== 0 || !down.target.classList.contains("nsewdrag")) return;
    press = down;
    held = ["pan", "place"].includes(tool) && caseAt(down, (id) => latest.movable.includes(id));
    const done = new AbortController();
    // The farthest that the pointer gets, since a lasso ends where it began.
    let travel = 0;
    const move = (event) => {
      travel = Math.max(travel, Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY));
      if (!held || travel <= CLICK_SLOP) return;
      if (!dragged?.xy || dragged.drawn) requestAnimationFrame(() => dragged && ((dragged.drawn = true), draw()));
      dragged = { move: held, xy: locate(event).xy };
    };
    window.addEventListener("pointermove", move, { signal: done.signal });
    const release = (up) => {
      done.abort();
      const [moved, ended] = [dragged, up.type === "pointerup"];
      press = dragged = held = null;
      alt = up.altKey;
      // Plotly finishes its own gesture on the mouseup that follows this event.
      setTimeout(() => {
        const before = count;
        if (ended && moved) edit({ move: moved.move, xy: moved.xy });
        else if (ended && travel <= CLICK_SLOP) click(up);
        if (count === before) draw();
      });
    };
    for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, release, { signal: done.signal });
  }, true);

  return {
    update(data) {
      latest = data;
      pending = pending.filter(({ number }) => number > (data.applied[client] ?? 0));
      draw();
      // While the server works out its advice, an empty message asks the page to draw again.
      clearTimeout(poll);
      if (data.busy) poll = setTimeout(() => plot.isConnected && send({ client, edits: [...pending], poll: ++polls }), patience);
      patience = data.busy ? Math.min(1.3 * patience, POLLS[1]) : POLLS[0];
    },
  };
}
