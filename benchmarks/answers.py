"""On Wine, the time from an answer to the next question against that from a click to its marker.

    python -m benchmarks.answers

Fifteen rows are picked as in `benchmarks.clicks`. Then forty questions are answered from the
keyboard, two seconds apart, by a simulated judge who looks only at the first column. Both times are
taken in the browser, from the event to the end of the first frame that shows the change. The
browser draws the marker by itself, while the next question waits for the server to save the
answer, refit the metric and choose. The same is then timed on 50,000 synthetic rows.
"""

from statistics import median

import pandas as pd
from playwright.sync_api import Page
from sklearn.datasets import make_classification

from benchmarks.clicks import click_times
from benchmarks.measuring import Targets, run
from benchmarks.visiting import chromium, drawn, new_tab, serving, settle
from simlab import Study, Table

PAUSE = 2000  # ms
LARGE_ROWS, LARGE_COLUMNS = 50_000, 20
FIRST_LINE = ".simlab-question tbody tr:first-child td"
WATCH_QUESTION = """() => {
  const cases = () => document.querySelector(".simlab-question thead").textContent;
  const before = cases();
  const shown = async ({ timeStamp }) => {
    do await new Promise(requestAnimationFrame); while (cases() === before);
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - timeStamp;
  };
  const options = { once: true, capture: true };
  window.time = new Promise((done) => addEventListener("keydown", done, options)).then(shown);
}"""


def answer_times(page: Page, url: str, answers: int) -> list[float]:
    page.goto(url)
    drawn(page, "taught-weights")
    times = []
    for _ in range(answers):
        settle(page)
        page.wait_for_timeout(PAUSE)
        cells = page.locator(FIRST_LINE).all_text_contents()
        left, case, right = (float(cell.replace(",", "")) for cell in cells)
        page.evaluate(WATCH_QUESTION)
        page.keyboard.press("ArrowLeft" if abs(left - case) < abs(right - case) else "ArrowRight")
        times.append(page.evaluate("window.time"))
    return times


def large_study() -> Study:
    X, y = make_classification(LARGE_ROWS, LARGE_COLUMNS, random_state=0)
    return Study(Table(pd.DataFrame(X).add_prefix("x"), pd.Series(y)))


def main() -> Targets:
    with chromium() as browser, serving() as server:
        page = new_tab(browser)
        marker = median(marker for marker, _ in click_times(page, server.url))
        wine = answer_times(page, f"{server.url}/judge", 40)
        large = answer_times(page, f"{server.url}/judge{server.query_for(large_study())}", 10)
    print(f"Median from a click to its marker: {marker:.0f} ms")
    for name, times in (("Wine", wine), (f"{LARGE_ROWS:,} rows", large)):
        print(
            f"{name}, from an answer to the next question: median {median(times):.0f} ms, ratio "
            f"{median(times) / marker:.2f}; slowest {max(times):.0f} ms"
        )
    return {
        "the next question takes at most 3 times as long as the marker": median(wine) <= 3 * marker
    }


if __name__ == "__main__":
    run(main)
