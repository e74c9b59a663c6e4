"""The app under /simlab/ behind nginx. No visitor may ask for anything outside that path."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from simlab import Study
from simlab.teaching import LESSON_TITLES
from tests.browser.proxy import Proxy
from tests.helpers import pick_per_class, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    with Proxy(tmp_path_factory.mktemp("proxy")) as proxy:
        yield proxy
    proxy.check_logs()


@pytest.fixture
def visitor(new_visitor):
    return new_visitor(ignore_https_errors=True)


@pytest.fixture
def picked(wine):
    study = Study(wine)
    pick_per_class(study)
    return study


@pytest.mark.parametrize("ending", ["", "/"])
def test_the_address_opens_with_or_without_its_slash_and_keeps_a_key(visitor, picked, ending):
    page, address = visitor.page, visitor.server.url + ending
    page.goto(address)
    visitor.sees("Forina")
    visitor.go("Reference set")
    visitor.until("reference-set", "plot.data.length > 2")

    visitor.open("references", picked)
    key = visitor.key
    page.goto(f"{address}?study={key}")
    visitor.sees("Forina")
    visitor.go("Reference set")
    visitor.counts(len(picked.references))
    assert visitor.key == key


@pytest.mark.parametrize("path", ["references", "references/"])
def test_a_deep_link_draws_its_chart_and_outlives_a_reload(visitor, picked, path):
    visitor.open(path, picked)
    for _ in range(2):
        visitor.counts(len(picked.references))
        visitor.until("reference-set", "plot.data.length > 2")
        assert visitor.page.url.startswith(f"{visitor.server.url}/references?study=")
        visitor.page.reload()


def test_from_a_large_upload_to_a_download_and_back_to_earlier_work(visitor, tmp_path):
    rng, rows, file = np.random.default_rng(0), 6000, tmp_path / "large.csv"
    codes = np.arange(rows) % 3
    table = pd.DataFrame(rng.normal(size=(rows, 12)) + codes[:, None]).add_prefix("x")
    table.assign(kind=np.array(list("abc"))[codes]).to_csv(file, index=False)
    assert file.stat().st_size > 2**20  # nginx's own limit

    page = visitor.page
    visitor.open()
    visitor.upload(file)
    visitor.sees("6,000 rows")
    visitor.go("Reference set")
    visitor.pick(per_class=1)
    key, picks = visitor.key, visitor.saved().references.ids
    visitor.go("Train")
    visitor.press("Start training")
    visitor.sees("Finished at epoch")
    visitor.go("Results")
    visitor.until("matrix-M", "plot.data[0].z.length === 12")
    visitor.go("Save and export")
    downloaded = Study.load(visitor.download("Download the study"))
    assert (downloaded.references.ids, len(downloaded.runs)) == (picks, 1)

    # The menu's link to the first page is the one whose address has no closing slash.
    visitor.open("lessons")
    visitor.go("Data")
    page.get_by_role("link", name="large.csv").first.click()
    visitor.sees("6,000 rows")
    assert visitor.key == key


def test_the_lessons_lead_on_within_the_sub_path(visitor):
    page, (first, second, *_) = visitor.page, LESSON_TITLES.values()
    visitor.open()
    page.get_by_role("link", name=first).click()
    visitor.until("lesson-left", "plot.data.length > 3")
    following = page.get_by_role("link", name=f"Next: {second}")
    page.goto(following.evaluate("(link) => link.href"))  # as in a new tab
    expect(page.locator("h1")).to_have_text(second)
    page.get_by_role("link", name="Open this in the Playground").click()
    visitor.sees("Epoch 0 of 60")
    expect(page).to_have_url(re.compile(re.escape(f"{visitor.server.url}/playground?")))


def test_no_key_leaves_in_a_referer_header(visitor, picked):
    requests = []
    visitor.page.on("requestfinished", lambda request: requests.append(request))
    visitor.open("references", picked)
    visitor.until("reference-set", "true")
    assert any("simlab-plotly" in request.url for request in requests)
    assert not any(request.all_headers().get("referer") for request in [*requests])


def test_work_outlives_a_crash_and_no_key_is_logged_meanwhile(visitor, server, picked):
    page = visitor.page
    visitor.open("references", picked)
    link, key = page.url, visitor.key
    page.goto("about:blank")
    server.kill()
    assert page.request.get(link).status == 502
    wait_until(lambda: " 502 " in server.logged())
    server.start()
    assert page.request.get(f"{server.url}/_stcore/health").text() == "ok"
    page.goto(link)
    visitor.counts(len(picked.references))
    assert key not in server.logged() + server.log.read_text()
