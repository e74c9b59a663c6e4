"""On Wine, the time from a click to the new score against the time to its marker.

    python -m benchmarks.clicks

Fifteen rows are picked, two seconds apart, after one of each class. Both times are taken in the
browser, from the release of the button to the end of the first frame that shows the change. The
browser draws the marker without waiting for the server.
"""

from statistics import median

from playwright.sync_api import Page

from benchmarks.measuring import Targets, run
from benchmarks.visiting import chromium, drawn, new_tab, serving

PLOT = "document.querySelector(\"[data-name='reference-set'] .simlab-plot\")"
SPOT = f"""([trace, i]) => {{
  const plot = {PLOT}, {{ x, y }} = plot.data[trace], {{ xaxis, yaxis }} = plot._fullLayout;
  const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
  return [area.left + xaxis.d2p(x[i]), area.top + yaxis.d2p(y[i])];
}}"""
WATCH = f"""(cases) => {{
  const markers = () => {PLOT}.querySelectorAll(".scatterlayer .point").length;
  const before = markers();
  const shown = async (start, holds) => {{
    do await new Promise(requestAnimationFrame); while (!holds());
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  }};
  const both = ({{ timeStamp }}) => Promise.all([
    shown(timeStamp, () => markers() > before),
    shown(timeStamp, () => document.querySelector(`.simlab-score[data-cases='${{cases}}']`)),
  ]);
  const options = {{ once: true, capture: true }};
  window.times = new Promise((done) => addEventListener("pointerup", done, options)).then(both);
}}"""


def click_times(page: Page, url: str) -> list[tuple[float, float]]:
    """The milliseconds to the marker and to the score, for each click that has a score."""
    page.goto(f"{url}/references")
    drawn(page, "reference-set")
    drawn(page, "learned-space")  # the kernel is compiled
    times = []
    for case in range(18):
        page.wait_for_timeout(2000)
        page.evaluate(WATCH, case + 1)
        page.mouse.click(*page.evaluate(SPOT, [case % 3, case // 3]))
        if case >= 3:
            times.append(page.evaluate("window.times"))
    return times


def main() -> Targets:
    with chromium() as browser, serving() as server:
        times = click_times(new_tab(browser), server.url)
    marker, score = map(median, zip(*times, strict=True))
    print(f"Medians: marker {marker:.0f} ms, score {score:.0f} ms, ratio {score / marker:.2f}")
    print(f"Slowest score: {max(score for _, score in times):.0f} ms")
    return {"the score takes at most 4 times as long as the marker": score <= 4 * marker}


if __name__ == "__main__":
    run(main)
