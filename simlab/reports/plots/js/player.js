// Plays a film that the server has computed. It follows chart.js and plane.js in one script.
//
// Edits are numbered and resent as in picker.js. The frame on view is one of them, sent once it has
// come to rest, so that the URL can hold it.

const FOLLOW_REACH = 20; // pixels from a click to the case that it follows
const LEAST_HEIGHT = 280;
const AROUND = 310; // pixels of the page above and below the plane
const LEAST_WIDTH = 560; // of a plot that has its legend beside the plane
const REST = 250; // milliseconds
const STORAGE = "simlab.playground";

// The tab keeps the visitor's settings too, since the server forgets them when any page is reloaded.
function recall() {
  try {
    return sessionStorage.getItem(STORAGE);
  } catch {
    return null;
  }
}

function remember(text) {
  try {
    sessionStorage.setItem(STORAGE, text);
  } catch {
    // Storage is off, as in some private windows. The link in the address bar still works.
  }
}

function createPlayer(parent, Plotly, send) {
  const chart = createChart(parent, Plotly, { doubleClick: false });
  const { plot, toolbar } = chart;
  const client = Math.random().toString(36).slice(2);
  let latest, timer, resting, pens;
  let frame = 0;
  let count = 0;
  let pending = [];
  let tool = 0; // a class's code, "erase" or "follow"

  plot.parentElement.classList.add("simlab-player");
  const reset = addButton(toolbar, "Reset", "Go back to the start", () => stopAt(0));
  const play = addButton(toolbar, "Play", "Play or pause", () => (timer ? stopAt(frame) : start()));
  const step = addButton(toolbar, "Step", "Go forward by one", () => stopAt(frame + 1));
  const scrubber = addElement(toolbar, "input", "");
  Object.assign(scrubber, { type: "range", min: 0, ariaLabel: "Frame", oninput: () => stopAt(scrubber.valueAsNumber) });
  const clock = addElement(toolbar, "span", "simlab-clock");
  play.className = "simlab-play";
  const penBar = Object.assign(document.createElement("div"), { className: "simlab-toolbar" });
  plot.before(penBar);
  const readouts = addElement(parent, "div", "simlab-readouts");

  const last = () => latest.frames.length - 1;

  // As tall as the plane's shape allows, while the buttons and the readouts stay on the screen.
  // On a phone the plane takes the whole width, and the legend goes below it.
  function fittedLayout() {
    const { layout } = latest.figure;
    if (plot.clientWidth < LEAST_WIDTH) return withLegendBelow(latest.figure, plot.clientWidth);
    const fitting = (plot.clientWidth - layout.margin.r) * tallness(layout);
    const height = Math.max(LEAST_HEIGHT, Math.min(fitting, innerHeight - AROUND - penBar.offsetHeight));
    return { ...layout, height: Math.round(height) };
  }
  new ResizeObserver(() => latest && requestAnimationFrame(draw)).observe(toolbar);

  function start() {
    clearTimeout(resting);
    resting = null;
    if (frame >= last()) frame = 0;
    timer = setInterval(() => {
      if (!plot.isConnected) clearInterval(timer);
      else if (frame + 1 >= last()) stopAt(last());
      else draw(++frame);
    }, latest.pace);
    draw();
  }

  function stopAt(target) {
    clearInterval(timer);
    clearTimeout(resting);
    [timer, frame] = [null, Math.min(target, last())];
    resting = setTimeout(() => {
      resting = null;
      if (plot.isConnected) edit({ frame });
    }, REST);
    draw();
  }

  function edit(change) {
    pending.push({ number: ++count, ...change });
    send({ client, edits: [...pending] });
    draw();
  }

  function draw() {
    const shown = Math.min(frame, last());
    const data = latest.figure.data.map((trace, i) => ({ ...trace, ...latest.frames[shown][i] }));
    // A new point appears at once, before the server has trained on it.
    for (const [x, y, code] of pending.flatMap(({ add }) => (add && latest.classes.length ? [add] : []))) {
      const { colour, shape } = latest.classes[code];
      data.push({ x: [x], y: [y], mode: "markers", marker: { color: colour, symbol: shape, size: 11 }, showlegend: false });
    }
    chart.update({ name: "playground", figure: { data, layout: fittedLayout() } });

    play.textContent = timer ? "Pause" : "Play";
    play.disabled = scrubber.disabled = last() === 0;
    reset.disabled = shown === 0 && !timer;
    step.disabled = shown === last();
    Object.assign(scrubber, { max: last(), value: shown });
    clock.textContent = `${latest.unit} ${shown} of ${last()}`;
    for (const [value, button] of pens) button.setAttribute("aria-pressed", value === tool);
    readouts.replaceChildren();
    for (const [label, value, note] of latest.readouts[shown] ?? []) {
      const readout = addElement(readouts, "div", "");
      addElement(readout, "span", "", label);
      addElement(readout, "b", "", value);
      addElement(readout, "small", "", note);
    }
    if (!latest.readouts.length) addElement(readouts, "p", "", "Click the picture to add points. The learner needs points of at least two classes.");
  }

  function makePens() {
    penBar.replaceChildren();
    const tools = latest.classes.map(({ name }, code) => [code, `Add ${name}`, `Click to add a point of class ${name}`]);
    if (tools.length) tools.push(["erase", "Erase", "Click a point to remove it"]);
    if (tools.length && latest.follows) tools.push(["follow", "Follow", "Click a case to see what it is compared with"]);
    if (tool === "follow" && !latest.follows) tool = 0;
    pens = tools.map(([value, label, hint]) => {
      const button = addButton(penBar, label, hint, () => draw((tool = value)));
      if (latest.classes[value]) button.style.boxShadow = `inset 0.3rem 0 ${latest.classes[value].colour}`;
      return [value, button];
    });
    if (tools.length) addButton(penBar, "Clear", "Remove every point", () => edit({ clear: true }));
  }

  // A redraw between the press and the release would swallow a click event.
  plot.addEventListener("pointerdown", ({ button, target, clientX, clientY }) => {
    if (button !== 0 || !target.classList.contains("nsewdrag")) return;
    const area = target.getBoundingClientRect();
    const [[left, right], [bottom, top]] = ["xaxis", "yaxis"].map((axis) => latest.figure.layout[axis].range);
    const unit = (right - left) / area.width;
    const [x, y] = [left + (clientX - area.left) * unit, top - ((clientY - area.top) * (top - bottom)) / area.height];
    const use = latest.classes.length ? tool : "follow";
    if (Number.isInteger(use)) return edit({ add: [x, y, use] });
    let nearest;
    let reach = FOLLOW_REACH * unit;
    for (const trace of plot.data.filter(({ customdata }) => customdata)) {
      for (const [i, id] of trace.customdata.entries()) {
        const distance = Math.hypot(trace.x[i] - x, trace.y[i] - y);
        if (distance < reach && (id || use === "erase")) [nearest, reach] = [{ id, at: [trace.x[i], trace.y[i]] }, distance];
      }
    }
    if (nearest && use === "erase") edit({ erase: nearest.at });
    else if (nearest && latest.follows) edit({ follow: nearest.id });
  }, true);

  return {
    update(data) {
      const before = latest;
      latest = data;
      pending = pending.filter(({ number }) => number > (data.applied[client] ?? 0));
      if (data.subject !== before?.subject) {
        clearInterval(timer);
        clearTimeout(resting);
        timer = resting = null;
      }
      // The server's frame counts unless the user has moved on since.
      if (!timer && !resting && !pending.some((edit) => "frame" in edit)) frame = data.frame;
      if (data.follows !== before?.follows || data.classes.length !== before.classes.length) makePens();
      if (!before && recall() && recall() !== data.remembered) edit({ recall: recall() });
      if (!pending.some((edit) => "recall" in edit)) remember(data.remembered);
      draw();
    },
  };
}
