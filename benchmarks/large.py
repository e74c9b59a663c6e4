"""A table of 200,000 rows on every page: the time to draw each, and the server's memory.

    python -m benchmarks.large

The table has 20 features and 5 classes. Each step is timed in Chromium, beside the same step on
Wine, until the page's script has ended and its chart is drawn.
"""

import time
from collections.abc import Callable, Iterator

import pandas as pd
from playwright.sync_api import Page

from benchmarks.measuring import Targets, blobs, run
from benchmarks.visiting import chromium, drawn, megabytes, new_tab, serving, settle
from simlab import Study, Table, load_dataset

ROWS = 200_000
MOST_MEGABYTES = 2000  # an n × n matrix of float32 would take 160,000


def steps(page: Page) -> Iterator[tuple[str, Callable[[], object]]]:
    def go(title: str, chart: str = "", menu: str = "") -> None:
        if menu:
            page.get_by_test_id("stTopNavSection").filter(has_text=menu, visible=True).click()
        links = page.get_by_test_id("stTopNavPopover" if menu else "stTopNavLink")
        links.get_by_text(title).filter(visible=True).click()
        page.get_by_role("heading", name=title, level=1).wait_for()
        if chart:
            drawn(page, chart)

    def press(name: str, awaited: str) -> None:
        page.get_by_role("button", name=name).filter(visible=True).last.click()
        page.wait_for_selector(awaited)

    yield "Data", lambda: page.wait_for_selector(".simlab-bars i")
    yield "Reference set", lambda: go("Reference set", "reference-set")
    yield "a new set's score", lambda: press("Generate", ".simlab-score p.own")
    yield "Train", lambda: go("Train", "curves")
    yield "10 epochs", lambda: press("Start training", "[data-testid=stMetric]")
    yield "Results", lambda: go("Results", "matrix-M")
    yield "Convergence", lambda: go("Convergence", menu="Measure")
    yield "Predict", lambda: go("Predict", "energies", menu="Use")
    yield "Save and export", lambda: go("Save and export", menu="Use")
    yield "Compare", lambda: go("Compare", menu="Measure")
    yield "Papers", lambda: go("Papers", menu="Measure")
    yield "Playground", lambda: go("Playground", menu="Classroom")


def main() -> Targets:
    X, y = blobs(ROWS, 20)
    tables = {
        "warming up": load_dataset("wine"),
        "Wine": load_dataset("wine"),
        "large": Table(pd.DataFrame(X).add_prefix("x"), pd.Series(y)),
    }
    seconds: dict[str, dict[str, float]] = {name: {} for name in tables}
    peak, errors = 0.0, 0
    with chromium() as browser, serving() as server:
        for name, table in tables.items():
            study, page = Study(table), new_tab(browser)
            study.set_training(epochs=10)
            page.goto(f"{server.url}/{server.query_for(study)}", wait_until="commit")
            for step, act in steps(page):
                began = time.perf_counter()
                act()
                settle(page)
                seconds[name][step] = time.perf_counter() - began
                peak = max(peak, megabytes(server.pid))
                errors += page.get_by_test_id("stAlertContentError").count()
            page.close()
    times = pd.DataFrame(seconds)[["Wine", "large"]]
    print(times.assign(ratio=times["large"] / times["Wine"]).round(1))
    print(f"The server's memory was at most {peak:.0f} MB after a step")
    return {
        "no page shows an error": not errors,
        f"the server stays under {MOST_MEGABYTES:,} MB": peak < MOST_MEGABYTES,
    }


if __name__ == "__main__":
    run(main)
