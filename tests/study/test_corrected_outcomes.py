"""The kind of outcome, its order and the split's column follow a corrected file, with the work."""

import numpy as np
import pandas as pd
import pytest

from simlab import Study, load_dataset

pytestmark = pytest.mark.slow


@pytest.fixture
def cars():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "dealer": [f"D{row // 3:02}" for row in range(60)],
            "sold": pd.date_range("2024-01-01", periods=60).astype(str),
            "power": random.uniform(50, 200, 60).round(1),
            "weight": random.uniform(1, 2, 60).round(2),
            "trim": ["base", "sport", "club"] * 20,
            "price": random.uniform(5000, 20_000, 60).round(2),
        }
    )


def reopen(study, frame, **options):
    return study.open_file(frame.to_csv(index=False).encode(), "cars.csv", **options)


def opened(frame, label="price", **options):
    study = Study(load_dataset("iris"))
    reopen(study, frame, label=label, **options)
    return study


def with_work(study):
    first, second, third = study.split.train[:3].tolist()
    study.pick([first, second])
    study.relabel({third: 1234.5})
    study.add_case({"power": 99}, 9999.5)
    return study


def work(study):
    power, references = study.table.features["power"], study.references
    corrections = {power[row]: label for row, label in study.corrections.items()}
    return set(power[list(references.rows)]), corrections, references.point_labels.tolist()


def test_work_on_a_number_follows_a_corrected_file(cars):
    study = with_work(opened(cars))
    before = work(study)
    assert reopen(study, cars[::-1].rename(columns={"price": "asked"})) == []
    assert (study.table.outcome, study.table.labels.name) == ("number", "asked")
    assert work(study) == before


def test_numbers_in_other_units_are_set_aside(cars):
    study = with_work(opened(cars))
    picks = work(study)[0]
    notes = reopen(study, cars.assign(price=(cars["price"] / 1000).round(4)))
    assert work(study) == (picks, {}, [])
    assert sum("seems to be in other units" in note for note in notes) == 2


def test_work_returns_after_a_class_column_and_after_another_table(cars):
    study = with_work(opened(cars))
    before, test = work(study), study.split.test.tolist()
    reopen(study, cars, label="trim")
    assert (study.table.outcome, work(study)) == ("class", (before[0], {}, []))
    study.set_table(load_dataset("wine"))
    reopen(study, cars, label="price")
    assert (study.table.outcome, work(study), study.split.test.tolist()) == ("number", before, test)


def test_ideal_cases_keep_their_grade_when_it_is_read_as_a_number_and_back(cars):
    cars["stars"] = np.arange(60) % 4
    study = opened(cars, label="stars")
    study.add_case({"power": 99}, 0)
    for kind, held_as in (("number", float), ("ordered", int), ("number", float), ("class", int)):
        reopen(study, cars, outcome=kind)
        (label,) = study.references.point_labels
        assert (study.table.outcome, label, type(label)) == (kind, 0, held_as)


def test_the_order_follows_until_it_no_longer_fits(cars):
    order = ["sport", "base", "club"]
    study = opened(cars, label="trim", order=order)
    assert reopen(study, cars[1:]) == []
    assert study.table.classes == order
    notes = reopen(study, cars.replace({"trim": {"club": "luxe"}}))
    assert (study.table.outcome, study.table.labels.name) == ("class", "trim")
    assert "order of grades" in notes[0]


def test_a_guessed_kind_follows_though_the_new_file_would_be_guessed_otherwise(cars):
    cars["price"] = np.arange(60) % 15 * 100
    study = opened(cars, label="price")
    more = pd.concat([cars, cars.assign(power=cars["power"] + 0.01)])
    assert (study.table.outcome, opened(more, label="price").table.outcome) == ("number", "class")
    reopen(study, more)
    assert study.table.outcome == "number"


def test_the_group_follows_a_new_name_and_returns_with_its_table(cars):
    study = opened(cars)
    study.configure(group="dealer")
    reopen(study, cars.rename(columns={"dealer": "seller"}))
    assert study.inputs.data.setup.group == "seller"
    study.set_table(load_dataset("wine"))
    assert study.inputs.data.setup.group is None
    study.go_back()
    assert study.inputs.data.setup.group == "seller"
    assert "no longer split by 'seller'" in " ".join(reopen(study, cars.drop(columns="dealer")))
    study.go_back()
    assert study.inputs.data.setup.group == "seller"


def test_corrected_dates_give_a_new_split(cars):
    study = opened(cars)
    study.configure(time="sold")
    assert study.split.test.tolist() == list(range(48, 60))
    reopen(study, cars.assign(sold=cars["sold"].to_numpy()[::-1]))
    assert study.split.test.tolist() == list(range(12))
