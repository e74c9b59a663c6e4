"""Two experts' tables: a spreadsheet of prices, and a screening with rare positives."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from sklearn.metrics import balanced_accuracy_score, r2_score

from simlab import Model


def used_cars(rows):
    rng = np.random.default_rng(0)
    cars = pd.DataFrame(
        {
            "Stock number": [f"C{1000 + row}" for row in range(rows)],
            "Body": rng.choice(["estate", "saloon", "convertible"], rows),
            "Year": rng.integers(2010, 2024, rows),
            "Mileage": rng.integers(5_000, 120_000, rows),
        }
    )
    worth = 30_000 * 0.92 ** (2024 - cars["Year"]) - cars["Mileage"] / 25
    worth += 4000 * (cars["Body"] == "convertible") + rng.normal(0, 500, rows)
    return cars.assign(Price=worth.round(-1))


def screening(patients):
    rng = np.random.default_rng(0)
    ill = np.arange(patients) % 12 == 0
    levels = rng.normal(size=(patients, 3)) + np.outer(ill, [2.0, 1.0, 0.0])
    readings = levels.repeat(3, axis=0) + rng.normal(0, 0.1, (3 * patients, 3))
    visits = pd.DataFrame(readings.round(3), columns=["marker A", "marker B", "marker C"])
    visits.insert(0, "patient", [f"P{row // 3:03}" for row in range(3 * patients)])
    return visits.assign(result=np.where(ill, "positive", "negative").repeat(3))


def train(visitor, learner, epochs):
    visitor.go("Train")
    visitor.choose("Learner", learner)
    visitor.sees(f"{learner}, as set below")
    visitor.settle()
    box = visitor.page.get_by_role("spinbutton", name="Epochs", exact=True)
    box.fill(str(epochs))
    box.press("Enter")
    visitor.settle()
    visitor.press("Start training")
    visitor.sees(f"Finished at epoch {epochs}")


def card(visitor, method):
    metric = visitor.page.get_by_test_id("stMetric").filter(has_text=method)
    return metric.get_by_test_id("stMetricValue")


def test_a_spreadsheet_of_prices_gives_a_downloaded_estimate(visitor, tmp_path):
    page, cars = visitor.page, used_cars(330)
    new = cars[300:].drop(columns="Price").reset_index(drop=True)
    new.loc[4, "Mileage"] = 400_000
    cars[:300].to_excel(tmp_path / "sold.xlsx", index=False)
    new.to_excel(tmp_path / "for sale.xlsx", index=False)

    visitor.open()
    visitor.upload(tmp_path / "sold.xlsx")
    visitor.sees('Choose another column, such as "Price"')
    visitor.settle()
    visitor.choose("Column to predict", "Price")
    visitor.sees("The number to estimate is Price")
    train(visitor, "SoftNN", 8)
    visitor.sees("R² on the test rows")

    visitor.go("Predict")
    visitor.sees("Predicted: about")
    visitor.sees("comes from these 5 cases: C1")
    page.get_by_role("radio", name="80%").click()
    visitor.sees("80% interval")
    page.get_by_role("tab", name="Upload cases").click()
    visitor.upload(tmp_path / "for sale.xlsx")
    visitor.sees("unlike anything seen in training")
    estimates = pd.read_csv(visitor.download("Download 30 predictions"))
    visitor.go("Save and export")
    model = Model.load(visitor.download("Model"))

    assert estimates["Stock number"].tolist() == new["Stock number"].tolist()
    assert estimates.loc[4, ["unlike anything seen", "most unusual in"]].tolist() == [
        True,
        "Mileage",
    ]
    ordinary, prices = estimates.drop(4), cars["Price"][300:].drop(304).to_numpy()
    assert r2_score(prices, ordinary["predicted"]) > 0.8
    intervals = ordinary[["interval low", "interval high"]].to_numpy()
    assert_allclose(intervals, model.predict_interval(new.drop(4), level=0.8))
    assert np.mean((intervals[:, 0] <= prices) & (prices <= intervals[:, 1])) > 0.6
    sold = cars[:300].set_index("Stock number")["Price"]
    assert estimates["nearest 1 outcome"].tolist() == sold[estimates["nearest 1"]].tolist()


def test_rare_positives_and_repeated_patients_are_scored_honestly(visitor, tmp_path):
    visits = screening(240)
    visits.to_csv(tmp_path / "screening.csv", index=False)

    visitor.open()
    visitor.upload(tmp_path / "screening.csv")
    warning = visitor.page.get_by_test_id("stAlert").filter(has_text="'patient' repeats")
    expect(warning).to_contain_text("test rows")
    visitor.press("Split by patient")
    visitor.sees("each of its 240 groups stays on one side")
    expect(warning).to_have_count(0)

    train(visitor, "SoftNN", 5)
    visitor.sees("Balanced accuracy on the test rows")
    expect(card(visitor, "Always")).to_have_text("50.0%")
    visitor.choose("Class weights", "Every class counts the same")
    expect(visitor.page.get_by_text("To miss fewer of them")).to_have_count(0)
    visitor.settle()
    visitor.press("Start training")
    visitor.sees("Run 2")
    visitor.sees("Finished at epoch 5")
    visitor.go("Results")
    shown = visitor.page.get_by_test_id("stMetricValue").first.inner_text()
    visitor.press("Refit on all rows")
    visitor.sees("Held-out score")
    visitor.go("Predict")
    visitor.sees(f"Held-out score: balanced accuracy {shown}")
    visitor.sees("not the chance of being right")
    visitor.go("Save and export")
    delivered = Model.load(visitor.download("Model"))

    plain, weighted = visitor.saved().runs[:2]
    (split,) = weighted.splits
    tested = visits.iloc[split.test]
    assert set(tested["patient"]).isdisjoint(visits["patient"][split.train])
    answers = [run.models[0].predict(tested) for run in (plain, weighted)]
    assert f"{balanced_accuracy_score(tested['result'], answers[1]):.1%}" == shown
    found = [np.mean(each[tested["result"] == "positive"] == "positive") for each in answers]
    assert found[1] > found[0]
    assert (delivered.case_base.size, delivered.class_weight) == (len(visits), "balanced")
    assert f"{delivered.held_out_score_.value:.1%}" == shown
