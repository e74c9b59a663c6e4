"""Finding what is cut off, squeezed or covered on a page, at the sizes of small screens."""

from pathlib import Path

#: A projector or small laptop, and two upright tablets.
SIZES = ((1280, 720), (820, 1180), (768, 1024))
#: In pixels. A heatmap needs both. Other plots are as tall as their number of bars asks.
LEAST_PLOT_WIDTH, LEAST_HEATMAP_HEIGHT = 170, 170

_FIND_FAULTS = Path(__file__).with_suffix(".js").read_text("utf-8")
# Every widget has loaded, and every chart has been drawn at the width that it now has.
_IS_DRAWN = """() => {
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const awaited = `[data-test-script-state=running], [data-testid=stSkeleton],
    .simlab-notice[data-state=loading]`;
  const places = "[class*=st-key-chart-], .st-key-picker, .st-key-chooser, .st-key-player";
  const isMounted = (place) => place.querySelector(".simlab-plot, .simlab-notice");
  const isDrawn = (plot) => Math.abs(plot._fullLayout?.width - plot.clientWidth) < 1;
  if (shown(awaited).length) return false;
  return shown(places).every(isMounted) && shown(".simlab-plot").every(isDrawn);
}"""
# Streamlit measures its grids and tables a frame or two after their room has changed.
_HAS_COME_TO_REST = """async () => {
  const parts = ".simlab-plot, .nsewdrag, [data-testid=stElementContainer], canvas";
  const boxes = () => JSON.stringify(
    [...document.querySelectorAll(parts)].map((each) => each.getBoundingClientRect()));
  await document.fonts.ready;
  for (let before, still = 0; still < 3; ) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 40)));
    const now = boxes();
    [before, still] = [now, now === before ? still + 1 : 0];
  }
}"""


def wait_until_drawn(page):
    for _ in range(2):  # a part that loads late can hold charts of its own
        page.wait_for_function(_IS_DRAWN)
        page.evaluate(_HAS_COME_TO_REST)


def faults(page):
    """A sentence for each fault in the layout of a Playwright page, at its present size."""
    wait_until_drawn(page)
    return page.evaluate(_FIND_FAULTS, [LEAST_PLOT_WIDTH, LEAST_HEATMAP_HEIGHT])


def faults_at_every_size(page, sizes=SIZES):
    """`faults` at each size in turn. The page then has the size that it had before."""
    before, found = page.viewport_size, []
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        found += [f"At {width} × {height}: {fault}" for fault in faults(page)]
    page.set_viewport_size(before)
    return found
