"""The pages without a browser: their content, and their answers to bad input."""

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table, load_dataset
from simlab.datasets.spreadsheets import to_csv
from simlab.objectives import ClassEnergy
from simlab.study.store import Store
from simlab.ui.navigation import STEPS
from simlab.ui.text import plain
from tests.helpers import ROOT, pick_per_class, wait_until
from tests.ui.visiting import go, labelled, said, study_of, upload, visit

ONE_STUDY = [*STEPS, "convergence", "classroom"]


@pytest.mark.parametrize("page", ONE_STUDY)
def test_every_page_opens_on_a_new_study(page):
    app = visit(page)
    assert not app.error
    assert app.query_params["study"] in (
        app.session_state["kept"].key,
        [app.session_state["kept"].key],
    )


TABLES = {
    "one feature, three rows": lambda: Table(
        pd.DataFrame({"x": [1.0, 2, 3]}), pd.Series(["a", "b", "b"], name="y")
    ),
    "only text": lambda: Table(
        pd.DataFrame({"class": list("pq" * 9)}),
        pd.Series([1, 2, None] * 6, name="case", dtype="Int64"),
    ),
    "constant": lambda: Table(
        pd.DataFrame(np.ones((20, 2)), columns=["a", "b"]), pd.Series([0, 1] * 10)
    ),
    "wide, many classes": lambda: Table(
        pd.DataFrame(np.random.default_rng(0).normal(size=(150, 90))).add_prefix("f"),
        pd.Series(np.arange(150) % 30, name="y"),
    ),
}


@pytest.mark.parametrize("name", [*TABLES, "marked_up", "orchard"])
def test_every_page_shows_an_awkward_table(request, name):
    study = Study(TABLES[name]() if name in TABLES else request.getfixturevalue(name))
    study.generate("kmeans")
    assert study.train(epochs=5).wait().status == "finished"
    app = visit("references", study)
    for projection in ("lda", "tsne", "features", "learned"):
        assert not app.segmented_control[0].set_value(projection).run().exception
    for page in ONE_STUDY:
        assert not go(app, page).error


def test_the_data_page_changes_the_study():
    app = visit("data")
    labelled(app.selectbox, "Choose a dataset").set_value("iris").run()
    labelled(app.slider, "Test rows").set_value(40).run()
    assert "**60** test rows" in said(app.markdown)
    assert "Fisher" in said(app.caption)


def test_a_failed_download_keeps_the_table(openml):
    openml.fault = "offline"
    app = labelled(visit("data").selectbox, "Choose a dataset").set_value("sonar").run()
    assert "SIMLAB_DATA" in said(app.error)
    assert labelled(app.selectbox, "Choose a dataset").value == "wine"


def test_the_readers_decisions_are_shown_and_can_be_overruled(orchard_file):
    app = upload(visit("data"), "orchard.csv", orchard_file.read_bytes())
    assert [
        labelled(app.selectbox, name).value for name in ("Separator", "Decimal mark", "tag")
    ] == [";", ",", "id"]
    rows = pick_per_class(study_of(app))
    labelled(app.selectbox, "firmness").set_value("ignored").run()
    assert "firmness" not in study_of(app).table.features
    assert study_of(app).references.ids == sorted(rows)
    labelled(app.selectbox, "skin").set_value("class").run()
    assert study_of(app).table.classes == ["green", "red", "yellow"]
    labelled(app.button, "Go back to the automatic choices").click().run()
    assert study_of(app).table.labels.name == "fruit"
    assert study_of(app).references.ids == sorted(rows)


def test_an_ambiguous_file_is_settled_on_the_page():
    content = "size;kind\n" + "".join(f"{i},{i}25;{'ab'[i % 2]}\n" for i in range(1, 10))
    app = upload(visit("data"), "sizes.csv", content.encode())
    assert "sizes.csv was not read" in said(app.error)
    assert study_of(app).table.name == "Wine"
    labelled(app.selectbox, "Decimal mark").set_value(",").run()
    assert not app.error
    assert study_of(app).table.features["size"][0] == 1.125


def test_a_missing_class_blocks_training_by_name(wine):
    study = Study(wine)
    study.pick(study.split.train[[0, -1]])
    app = visit("references", study)
    assert "'cultivar_2'" in said(app.warning)
    assert labelled(go(app, "train").button, "Start training").disabled
    assert "'cultivar_2'" in said(app.warning)


def test_a_setting_typed_just_before_the_click_is_used():
    app = visit("train")
    labelled(app.number_input, "Epochs").set_value(3)
    labelled(app.button, "Start training").click().run()
    assert study_of(app).runs[0].wait().epoch == 3


def test_a_failed_run_says_why_and_the_earlier_one_still_shows(wine, monkeypatch):
    study = Study(wine)
    study.train(epochs=5).wait()
    monkeypatch.setattr(ClassEnergy, "typical_gap", lambda *_: 1 / 0)
    study.train().wait()
    app = visit("results", study)
    assert "division by zero" in said(app.error)
    labelled(app.selectbox, "Run").set_value(1).run()
    assert [metric.label for metric in app.metric][:2] == [
        "Learned metric",
        "Euclidean, same references",
    ]


def test_an_old_result_is_marked_and_keeps_its_own_data(wine):
    study = Study(wine)
    study.train(epochs=5).wait()
    study.set_table(load_dataset("iris"))
    app = visit("results", study)
    assert "Changed since this run was made: the data" in said(app.info)
    assert "of 36 test rows" in said(app.caption)
    assert labelled(go(app, "predict").number_input, "proline").value > 100


def test_convergence_names_the_winner_the_decay_and_the_cosines(wine):
    study = Study(wine)
    study.train(folds=3, epochs=30, learning_rate=1e-4, learning_rate_decay=0.9).wait()
    app = visit("convergence", study)
    assert "that is what shrinks the steps" in said(app.warning)
    assert app.dataframe[0].value["rank"][0] == "★ best"
    assert len(app.metric) == 4
    assert "3 epochs or more" in said(app.slider[0].set_range(5, 6).run().info)


def test_predict_names_a_missing_column_and_an_unseen_category(orchard, orchard_file):
    study = Study(orchard)
    study.train(epochs=5).wait()
    app = upload(visit("predict", study), "new.csv", b"skin,firmness\nred,7\n")
    assert "lack the columns 'weight (g)'" in said(app.error)
    upload(app, "new.csv", orchard_file.read_bytes().replace(b"green", b"blue"))
    assert "'skin' holds 'blue'" in said(app.warning)
    labelled(app.number_input, plain("weight (g)")).set_value(400).run()
    assert "Predicted: quince" in said(app.subheader)


def test_a_study_file_opens_and_a_bad_one_loses_nothing(wine):
    study = Study(wine)
    app = upload(visit("export", study), "cut.simlab", study.to_bytes()[:500])
    assert "cut short" in said(app.error)
    assert study_of(app) is study
    upload(app, "old.simlab", (ROOT / "tests" / "fixtures" / "format1.simlab").read_bytes())
    assert len(Store().get(app.session_state["kept"].key).study.runs) == 4


def test_a_full_store_is_announced(monkeypatch):
    monkeypatch.setenv("SIMLAB_STORE_MB", "0")
    app = labelled(visit("data").number_input, "Seed").set_value(1).run()
    assert "not saved" in said(app.error)


def test_train_now_leads_from_an_empty_page_to_results():
    app = labelled(visit("results").button, "Train now").click().run()
    wait_until(lambda: study_of(app).runs[0].status == "finished")
    assert len(app.run().metric) == 4


def test_an_overruled_upload_and_its_picks_outlive_every_detour(orchard_file):
    app = upload(visit("data"), "orchard.csv", orchard_file.read_bytes())
    labelled(app.selectbox, "skin").set_value("class").run()
    study = study_of(app)
    rows = pick_per_class(study)
    detours = [
        lambda: labelled(app.number_input, "Header line").set_value(2).run(),
        lambda: labelled(app.number_input, "Header line").set_value(1).run(),
        lambda: labelled(app.selectbox, "Choose a dataset").set_value("iris").run(),
        lambda: labelled(app.selectbox, "Choose a dataset").set_value("upload").run(),
        lambda: upload(app, "orchard.csv", orchard_file.read_bytes()),
    ]
    seen = []
    for detour in detours:
        detour()
        seen.append(study.table.labels.name == "skin" and study.references.ids == sorted(rows))
    assert seen == [False, True, False, True, True]


def test_a_reference_set_is_imported_on_the_page(wine):
    source = Study(wine)
    rows = pick_per_class(source)
    app = upload(visit("references"), "picks.csv", to_csv(source.reference_table()))
    assert study_of(app).references.ids == sorted(rows)
    assert "Imported 6 of the table's rows" in said(app.info)


def test_a_neighbours_gap_is_not_shown_as_a_measurement(orchard):
    study = Study(orchard)
    train = orchard.features.iloc[study.split.train]
    gap = int(train.index[train["weight (g)"].isna()][0])
    labels = orchard.labels[train.index].dropna()
    study.pick([gap, *labels[labels != labels[gap]].drop_duplicates().index])
    study.train(epochs=1).wait()
    app = visit("predict", study)
    for name, value in orchard.features.iloc[gap].dropna().items():
        next(
            box for box in (*app.number_input, *app.selectbox) if box.label == plain(name)
        ).set_value(value)
    labelled(app.number_input, plain("weight (g)")).set_value(None).run()
    nearest = next(table.value for table in app.dataframe if "case" in table.value).set_index(
        "case"
    )
    assert np.isnan(nearest.loc[orchard.case_names[gap], "weight (g)"])
