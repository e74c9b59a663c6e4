"""The report's overview prints on one page, and the report reads on an upright tablet."""

import re

import numpy as np
import pandas as pd
import pytest

from simlab import Study, read_table

PAPERS = ("A4", "Letter")


@pytest.fixture
def crowded(tmp_path):
    """The report of a study with long names, and more limits than the page has room for."""
    random, long = np.random.default_rng(0), "with a name that goes on and on and on"
    codes = np.repeat(random.choice(7, 80, p=[0.4, 0.2, 0.1, 0.1, 0.1, 0.05, 0.05]), 3)
    frame = pd.DataFrame(random.normal(size=(240, 12))).add_prefix(f"Column {long} ")
    frame.iloc[::9, 0] = np.nan
    frame["patient"] = np.arange(240) // 3
    frame[f"Telltale {long}"] = codes * 1.5
    frame[f"Outcome {long}"] = [f"{'ABCDEFG'[code]}, a class {long}" for code in codes]
    path = tmp_path / f"A table {long} {long}.csv"
    frame.to_csv(path, index=False)
    study = Study(read_table(path, label=f"Outcome {long}"))
    study.train("knn").wait()
    study.refit(study.train("xcosil", epochs=1, folds=3).wait()).wait()
    study.compare(["euclidean", "logistic"], folds=2).wait()
    study.set_training(epochs=2)
    study.report(tmp_path / "report.html")
    return (tmp_path / "report.html").as_uri()


def printed_pages(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


def test_a_crowded_overview_fits_one_page_and_a_tablet(browser, crowded):
    with browser.new_context(viewport={"width": 768, "height": 1024}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(crowded)
        page.locator(".nsewdrag").first.wait_for(state="attached")
        assert "Also:" in page.locator(".overview").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 768
        page.add_style_tag(content="h1.details ~ * { display: none !important; }")
        assert [printed_pages(page, paper) for paper in PAPERS] == [2, 2]
        page.add_style_tag(content="h1.details { display: none; }")
        assert [printed_pages(page, paper) for paper in PAPERS] == [1, 1]
