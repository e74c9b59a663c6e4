"""Overruling the reader on the Data and Predict pages."""

import io

import pandas as pd

from simlab.study.study import Study
from tests.ui.visiting import labelled, said, study_of, upload, visit


def predicted(app):
    return next(table.value for table in app.dataframe if "predicted" in table.value)


def test_predict_names_the_sheet_read_and_offers_the_others(orchard):
    study = Study(orchard)
    study.train(epochs=1).wait()
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        known = orchard.features.assign(fruit=orchard.labels)
        known.to_excel(writer, sheet_name="known", index=False)
        orchard.features.dropna().head(1).to_excel(writer, sheet_name="new", index=False)
    app = upload(visit("predict", study), "fruit.xlsx", book.getvalue())

    assert 'Read "known", and left out "new"' in said(app.warning)
    assert len(predicted(app)) == len(orchard)
    labelled(app.multiselect, "Sheets").set_value(["new"]).run()
    assert len(predicted(app)) == 1
    assert "left out" not in said(app.warning)
    labelled(app.button, "Go back to the automatic choices").click().run()
    assert len(predicted(app)) == len(orchard)


def test_any_encoding_can_be_chosen_and_merged_labels_kept_apart():
    rows = "".join(f"{i % 7}.5,{['meşe', 'kayın', 'meşe', 'Meşe'][i % 4]}\n" for i in range(40))
    app = upload(visit("data"), "trees.csv", f"boy,tür\n{rows}".encode("cp857"))
    box = labelled(app.selectbox, "Encoding")

    assert {"cp1254", "koi8-u", "utf-16-le"} <= set(box.options)
    assert not {"hex", "rot-13", "idna"} & set(box.options)
    box.set_value("cp857").run()
    assert study_of(app).table.classes == ["kayın", "meşe"]
    labelled(app.multiselect, "Labels to keep apart").set_value(["Meşe"]).run()
    assert study_of(app).table.classes == ["Meşe", "kayın", "meşe"]
    labelled(app.multiselect, "Labels to keep apart").set_value([]).run()
    assert study_of(app).table.classes == ["kayın", "meşe"]


def test_a_wild_value_is_named_by_the_number_that_its_row_is_shown_with(wine):
    study, rows = Study(wine), wine.features.head(3).copy()
    study.train("knn").wait()
    rows.iloc[1, 0] = -999
    app = upload(visit("predict", study), "new.csv", rows.to_csv(index=False).encode())
    assert "-999 in row 2" in said(app.warning).replace("\\", "")
    assert app.dataframe[-2].value.loc[2, rows.columns[0]] == -999
