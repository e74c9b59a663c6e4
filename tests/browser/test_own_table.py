"""An expert's afternoon: their own file in, their work kept, their model out."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from simlab import Study
from simlab.reports.html_report import report
from simlab.ui.navigation import STEPS
from tests.helpers import ROOT, pick_per_class, run_notebook, wait_until


def test_upload_pick_train_restart_and_predict_three_ways(visitor, server, orchard_file, tmp_path):
    page = visitor.page
    visitor.open()
    visitor.upload(orchard_file)
    visitor.sees("120 rows (3 unlabelled) · 5 features · 3 classes")
    visitor.go("Reference set")
    picks = visitor.pick(per_class=2)
    visitor.go("Train")
    visitor.press("Start training")
    visitor.sees("Finished at epoch 50")
    accuracy = page.get_by_test_id("stMetricValue").first.inner_text()
    visitor.press("Start training")
    visitor.sees("Run 2 is training")
    visitor.until("curves", "plot.data[0].x.length > 2 && plot.data[0].x.length < 50")

    server.kill()
    page.goto("about:blank")
    server.start()
    visitor.open()
    page.get_by_role("link", name="orchard.csv").click()
    visitor.sees("How the file was read")
    visitor.go("Reference set")
    visitor.counts(6)
    assert visitor.saved().references.ids == picks
    visitor.go("Train")
    visitor.sees("still going when it was last saved")
    visitor.press("Resume")
    visitor.sees("Finished at epoch 50")
    visitor.go("Results")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(accuracy)
    assert "skin" in visitor.chart("matrix-M", "plot.layout.yaxis.ticktext")
    page.get_by_text("Weights by column").click()
    visitor.until("matrix-M", "plot.layout.yaxis.ticktext.includes('skin=red')")

    visitor.go("Predict")
    page.get_by_role("tab", name="Upload cases").click()
    visitor.upload(orchard_file)
    on_page = pd.read_csv(visitor.download("Download 120 predictions"))
    visitor.go("Save and export")
    model, notebook = visitor.download("Model"), visitor.download("Open as notebook")
    assert len(Study.load(visitor.download("Download the study")).runs) == 2

    command = [sys.executable, "-m", "simlab", "predict", model, orchard_file, "--json"]
    in_shell = pd.DataFrame(json.loads(subprocess.check_output(command, cwd=ROOT))["predictions"])
    in_notebook, energies, score = run_notebook(
        notebook.read_bytes(),
        tmp_path,
        "[model.predict(X).tolist(), model.energy(X).tolist(), accuracy]",
    )
    assert on_page["predicted"].tolist() == in_shell["predicted"].tolist() == in_notebook
    assert set(in_notebook) == {"apple", "pear", "quince"}
    for table in (on_page, in_shell):
        assert_allclose(table.filter(like="energy"), energies, atol=1e-9)
    assert f"{score:.1%}" == accuracy


def test_visitors_see_only_their_own_work_and_can_delete_it(new_visitor, server):
    first, second = new_visitor(), new_visitor()
    first.open("references")
    first.pick(per_class=1)
    key = first.key
    second.open("export")
    second.sees("This browser has no earlier work")
    assert key not in second.page.content()
    second.open(f"references?study={key}")
    second.counts(3)

    first.go("Save and export")
    first.press("Delete this study")
    first.press("Delete it for good")
    first.sees("The study was deleted")
    first.sees("This browser has no earlier work")
    assert not (server.folder / "studies" / key).exists()
    second.page.mouse.click(*second.cases(0)[5][1:])
    second.sees("deleted in another tab")
    second.open(f"references?study={key}")
    second.sees("There is no saved work at that link")
    second.counts(0)


def test_leaving_the_page_while_a_file_is_read_does_not_lose_it(visitor, tmp_path):
    lines = "".join(f"{i % 97}.5,{i % 89}.25,{'ab'[i % 2]}\n" for i in range(1_500_000))
    (tmp_path / "long.csv").write_text("x,y,kind\n" + lines)
    visitor.open()
    visitor.upload(tmp_path / "long.csv")
    visitor.sees("Reading the file")
    visitor.go("Train")
    wait_until((visitor.server.folder / "studies" / visitor.key / "manifest.json").exists)
    visitor.go("Data")
    visitor.sees("1,500,000 rows")


def test_the_first_page_is_drawn_without_plotly(visitor, marked_up):
    visitor.page.route("**/simlab-plotly-*", lambda route: None)
    study = Study(marked_up)
    visitor.open("", study)
    name = marked_up.classes[0]
    rows = (marked_up.labels.iloc[study.split.test] == name).sum()
    expect(visitor.page.get_by_title(f"{name}: {rows} test rows", exact=True)).to_be_visible()


@pytest.mark.parametrize(("path", "name"), [("", "class-balance"), ("references", "reference-set")])
def test_figures_download_as_svg_and_png(visitor, path, name):
    visitor.open(path)
    chart = visitor.page.locator(f"[data-name={name}]")
    assert "cultivar_3" in visitor.download("SVG", chart).read_text()
    assert visitor.download("PNG", chart).read_bytes().startswith(b"\x89PNG")


def test_users_text_stays_text_on_every_page(visitor, marked_up):
    study = Study(marked_up)
    pick_per_class(study)
    study.train(epochs=5).wait()
    study.unpick(row for row in study.references.ids if row % 3)
    page = visitor.page
    visitor.open("", study)
    for title in [*dict(STEPS.values()), "Convergence", "Run an exercise"]:
        visitor.go(title)
        main = page.get_by_test_id("stMain")
        expect(main.locator("img[src=x], a[href*='a.test'], a[href=c], .katex")).to_have_count(0)
        assert "😄" not in main.inner_text()
    visitor.go("Reference set")
    warning = page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")
    assert "'%{x} $y$ www.a.test '''' and '=1+1 **b** :smile:'" in warning
    expect(page.locator(".legendtext").first).to_have_text(marked_up.classes[0])
    assert page.evaluate("window.ran") is None


def test_the_report_opens_offline(visitor, marked_up, tmp_path):
    study = Study(marked_up)
    study.generate()
    run = study.train(epochs=6).wait()
    (tmp_path / "report.html").write_bytes(report(study))
    page = visitor.page
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("h1").first).to_contain_text(marked_up.name)
    expect(page.locator("figure:has(.nsewdrag)")).to_have_count(11)
    assert marked_up.features.columns[0] in page.locator("[data-name=L] .ytick").all_text_contents()
    visitor.sees(f"{run.evaluation.accuracy:.1%}")
    assert page.evaluate("window.ran") is None
