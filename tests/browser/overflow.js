// The faults in a page's layout, as sentences. overflow.py runs this in the browser.
([leastPlotWidth, leastHeatmapHeight]) => {
  const SLACK = 2; // px
  const CONTROLS = "button, input, select, canvas, img, table, .simlab-plot";
  // Users' names, cut short on purpose in a line of fixed height. Their tooltips have them in full.
  const ABRIDGED = ".simlab-cases";
  const main = document.querySelector("[data-testid=stMain]") ?? document.documentElement;
  const faults = new Set();

  const box = (element) => element.getBoundingClientRect();
  const quoted = (node) => `"${node.textContent.trim().slice(0, 50) || node.nodeName}"`;
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const all = (root, selector) => [...root.querySelectorAll(selector)].filter(isShown);
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK;
  const sticksOutSideways = (inner, outer) => inner.right > outer.right + SLACK || inner.left < outer.left - SLACK;
  const sticksOutBelow = (inner, outer) => inner.bottom > outer.bottom + 2 * SLACK;

  // Walks up from a text or a control, until a box that scrolls takes charge of it.
  function checkFits(node, rect, first) {
    if (rect.width <= 1 || rect.height <= 1) return;
    let fault;
    for (let outer = first; outer && outer !== main; outer = outer.parentElement) {
      const style = getComputedStyle(outer);
      if (["contents", "inline"].includes(style.display)) continue;
      const room = box(outer);
      if (room.width <= 1 || room.height <= 1) {
        if (style.overflowX !== "visible") return; // it is there for screen readers only
        continue;
      }
      if (["auto", "scroll"].includes(style.overflowX)) return fault && faults.add(fault);
      const clips = style.overflowX !== "visible";
      const encloses = parseFloat(style.borderRightWidth) > 0 || outer.dataset.testid === "stColumn";
      if (clips && (sticksOutSideways(rect, room) || sticksOutBelow(rect, room))) fault ??= `${quoted(node)} is cut off`;
      if (encloses && sticksOutSideways(rect, room)) fault ??= `${quoted(node)} sticks out of its box`;
    }
    if (sticksOutSideways(rect, { left: 0, right: innerWidth })) fault ??= `${quoted(node)} is off the screen`;
    if (fault) faults.add(fault);
  }

  function checkChart(chart) {
    const plot = chart.querySelector(".simlab-plot");
    const say = (fault) => faults.add(`in the chart ${chart.dataset.name}, ${fault}`);
    const areas = [...chart.querySelectorAll(".nsewdrag")].map(box);
    for (const { width, height } of areas) {
      if (width < leastPlotWidth) say(`a plot is only ${Math.round(width)} px wide`);
      if (chart.querySelector(".hm") && height < leastHeatmapHeight) say(`the heatmap is only ${Math.round(height)} px high`);
    }
    const titles = all(chart, ".infolayer > g[class^='g-x'] text, .infolayer > g[class^='g-y'] text");
    const ticks = all(chart, ".xaxislayer-above text, .yaxislayer-above text");
    const labels = [...titles, ...ticks].filter((label) => label.textContent);
    for (const label of labels) {
      if (sticksOutSideways(box(label), box(plot)) || sticksOutBelow(box(label), box(plot))) say(`${quoted(label)} is cut off`);
      if (areas.some((area) => overlap(box(label), area))) say(`${quoted(label)} lies over a plot`);
    }
    for (const list of all(chart, ".yaxislayer-above, .legend")) {
      const shortened = all(list, "text").filter((name) => name.textContent.includes("…")).map((name) => name.textContent);
      if (new Set(shortened).size < shortened.length) say("two names are cut down to the same letters");
    }
    for (const legend of all(chart, ".legend > .bg")) {
      if (sticksOutSideways(box(legend), box(plot))) say("the legend is cut off");
    }
    const parts = [...labels, ...all(chart, ".legend > .bg, .colorbar, .simlab-legend > *, .simlab-bars")];
    for (const button of all(chart, ".simlab-downloads button")) {
      const covered = parts.find((part) => overlap(box(part), box(button)));
      if (covered) say(`the ${button.textContent} button covers ${quoted(covered)}`);
    }
  }

  for (const page of new Set([main, document.documentElement])) {
    if (page.scrollWidth > page.clientWidth + SLACK) faults.add("the page scrolls sideways");
  }
  for (const root of [main, ...all(document, "[role=dialog]")]) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const [text, parent] = [texts.currentNode, texts.currentNode.parentElement];
      if (!text.data.trim() || !isShown(parent) || parent.closest(`svg, canvas, ${ABRIDGED}`)) continue;
      const range = document.createRange();
      range.selectNodeContents(text);
      checkFits(text, range.getBoundingClientRect(), parent);
    }
    for (const control of all(root, CONTROLS)) checkFits(control, box(control), control.parentElement);
    all(root, ".simlab-chart").forEach(checkChart);
  }
  return [...faults];
};
