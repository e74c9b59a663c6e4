"""The kind of outcome: classes, grades or a number."""

import io

import numpy as np
import pandas as pd
import pytest

from simlab import load_dataset
from simlab.datasets.grades import find_order
from simlab.datasets.reading import TableError, read_table
from tests.datasets.reading.test_values import NOISE, file, warned

PRICES = [5000 + i * 3701 % 19_000 for i in range(30)]


def cars(price=PRICES, **more):
    return file(Make=["Audi", "Fiat", "Opel"], Power=NOISE, Price=price, **more)


def noted(table, words):
    return any(words in note for note in table.notes if note not in table.warnings)


@pytest.mark.parametrize(
    ("cells", "rows", "kind"),
    [
        (NOISE, 300, "number"),
        (PRICES, 30, "number"),
        (range(0, 4200, 7), 3000, "number"),
        ([0.5, 1.5, 2.5], 30, "class"),
        (range(1, 8), 30, "class"),
        (range(0, 90, 3), 300, "class"),
        ([*range(12), "other"], 30, "class"),
        ([f"{number} kg" for number in range(12)], 30, "class"),
        (["low", "medium", "high"], 30, "class"),
    ],
)
def test_only_a_continuous_column_is_guessed_to_be_a_number(cells, rows, kind):
    table = read_table(file(rows, x=NOISE[7:], w=cells), "w")
    assert table.outcome == table.reading.outcome == kind
    said = "was read as a number" if kind == "number" else "was read as classes"
    assert any(f'"w" {said}' in note for note in table.notes)
    assert not warned(table, "looks continuous")


@pytest.mark.parametrize(
    "written",
    [
        lambda price: f"${price:,}",
        lambda price: f"{price:,}.00",
        lambda price: f"{price:,},00 €".replace(",", ".", 1),
        lambda price: f"{price:,}".replace(",", " "),
    ],
)
def test_prices_are_found_and_read_as_people_write_them(written):
    content = file(Make=["Audi", "Fiat"], Doors=[3, 5, 4], Price=list(map(written, PRICES)))
    table = read_table(content, "Price")
    assert (table.labels.name, table.labels.tolist()) == ("Price", PRICES)
    assert table.warnings == []


def test_gaps_and_stray_words_are_unlabelled_and_the_words_are_named():
    table = read_table(cars(["", "n/a", "on request", *PRICES[3:]]), "Price")
    assert table.labels.isna().tolist() == [True] * 3 + [False] * 27
    assert warned(table, '"on request" on line 4')
    assert noted(table, "3 rows with no outcome")


@pytest.mark.parametrize(
    ("value", "warning"),
    [(-999, "holds -999 in 1 row, first on line 7"), (-1, "holds -1"), (9999999, "on line 7")],
)
def test_codes_and_wild_outcomes_are_kept_with_a_warning(value, warning):
    table = read_table(cars([*PRICES[:5], value, *PRICES[6:]]), "Price")
    assert table.labels[5] == value
    assert warned(table, warning)


@pytest.mark.parametrize(
    "footer",
    [
        f"Total;;{sum(PRICES)}",
        f"Average;;{np.mean(PRICES):.0f}",
        f"Total;11.5;{sum(PRICES)}",
        f"Mean price;99.5;{np.mean(PRICES):.0f}",
        f"Min;;{min(PRICES)}\nMax;;{max(PRICES)}",
    ],
)
def test_a_summary_row_is_never_learned_from(footer):
    table = read_table(cars() + f"\n{footer}".encode(), "Price")
    assert table.labels.dropna().tolist() == PRICES
    assert table.warnings


def test_a_subtotal_is_unlabelled_and_a_case_that_is_named_like_one_is_kept():
    table = read_table(cars() + b"\nFiat total;;90000\nMax;3.5;7001\nOpel;4.5;7002", "Price")
    assert table.labels.fillna(0).tolist() == [*PRICES, 0, 7001, 7002]
    assert warned(table, "left unlabelled, on line 32")


def test_a_feature_that_repeats_the_outcome_is_named():
    table = read_table(cars(Tax=[round(price * 0.19, 2) for price in PRICES]), "Price")
    assert warned(table, 'given away by "Tax":')


def test_the_label_is_guessed_for_the_kind_of_outcome():
    assert read_table(file(Price=PRICES, Power=NOISE)).labels.name == "Price"
    assert read_table(cars()).labels.name == "Make"
    assert warned(read_table(cars()), 'such as "Price"')
    sold = read_table(cars(Sold=["yes", "no"]))
    assert sold.labels.name == "Sold"
    assert warned(sold, 'such as "Price"')
    assert read_table(cars(Sold=["yes", "no"]), outcome="number").labels.name == "Price"
    assert read_table(file(x=NOISE, w=[1, 2], kind="ab"), outcome="number").labels.name == "w"


def test_the_guess_can_be_overruled_both_ways():
    assert read_table(cars(), "Price", outcome="class").classes == sorted(PRICES)
    table = read_table(file(x=NOISE, stars=[1, 2, 5]), "stars", outcome="number")
    assert table.labels.tolist() == [1.0, 2.0, 5.0] * 10
    assert table.labels.dtype == float


@pytest.mark.parametrize(
    "order",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["very_low", "Low", "Middle", "High"],
        ["none", "mild", "moderate", "severe"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["never", "rarely", "sometimes", "often", "always"],
        ["Stage I", "Stage II", "Stage IV", "Stage IX"],
        ["2 stars", "9 stars", "10 stars"],
        ["under 18", "18-65", "65+"],
        ["< $5,000", "$5,000-$9,999", "$10,000 or more"],
        ["F", "C", "B-", "B", "A+"],
        [-1, 2, 10],
    ],
)
def test_grades_stay_classes_until_asked_and_then_show_their_order(order):
    content = file(x=NOISE, w=[*order[1:], order[0]])
    plain = read_table(content, "w")
    assert plain.classes == sorted(order)
    assert noted(plain, "If they are grades")
    table = read_table(content, "w", outcome="ordered")
    assert table.classes == order
    assert table.labels.tolist() == plain.labels.tolist()
    assert noted(table, " < ".join(f'"{grade}"' for grade in order))
    again = read_table(content, "w", outcome=table.reading.outcome, order=table.reading.order)
    assert again.fingerprint == table.fingerprint == plain.with_outcome("ordered").fingerprint


@pytest.mark.parametrize(
    "labels", [["oak", "elm"], ["A", "B", "C"], ["low", "high", "don't know"], ["mid", "medium"]]
)
def test_an_order_that_does_not_show_is_asked_for(labels):
    assert find_order(labels) is None
    with pytest.raises(TableError, match="do not show their order") as caught:
        read_table(file(x=NOISE, w=labels), "w", outcome="ordered")
    assert (caught.value.option, caught.value.reading.order) == ("order", sorted(labels))


def test_a_given_order_may_differ_in_case_and_hold_unused_grades():
    table = read_table(file(x=NOISE, w=["Oak", "Elm", ""]), "w", order=["oak", "ash", "ELM"])
    assert (table.outcome, table.classes) == ("ordered", ["Oak", "ash", "Elm"])
    assert table.labels.cat.codes.tolist()[:3] == [0, 2, -1]
    assert noted(table, 'No row has the grade "ash"')
    assert read_table(file(x=NOISE, w=[1, 3]), "w", order=["3", 2, 1.0]).classes == [3, 2, 1]


def test_a_declared_order_is_used():
    order, parquet = ["oak", "ash", "elm"], io.BytesIO()
    grades = pd.Categorical(["elm", "oak", "ash"] * 5, order, ordered=True)
    pd.DataFrame({"x": np.arange(15) / 2, "w": grades}).to_parquet(parquet)
    rows = "".join(f"{i}.5,{name}\n" for i, name in enumerate(grades))
    arff = f"@relation t\n@attribute x real\n@attribute w {{oak,ash,elm}}\n@data\n{rows}".encode()
    for content in (parquet.getvalue(), arff):
        assert read_table(content, "w").classes == sorted(order)
        assert read_table(content, "w", outcome="ordered").classes == order


@pytest.mark.parametrize(
    ("options", "cause", "option"),
    [
        ({"outcome": "number"}, '"Audi" on line 2', "outcome"),
        ({"outcome": "regression"}, "one of 'class', 'ordered' and 'number'", "outcome"),
        ({"order": ["Audi", "Fiat"]}, "lacks 'Opel'", "order"),
        ({"order": ["Audi", "audi", "Fiat", "Opel"]}, "'Audi' more than once", "order"),
        ({"order": "Audi,Fiat,Opel"}, "as a list", "order"),
    ],
)
def test_bad_requests_name_their_cause(options, cause, option):
    with pytest.raises(TableError, match=cause) as caught:
        read_table(cars(), "Make", **options)
    assert caught.value.option == option


def test_dates_stay_at_hand_to_split_by_and_notes_do_not():
    table = read_table(cars(Sold=["31/01/2024", "01/02/2024"], Notes=["dented", ""]), "Price")
    assert table.column_names == ["Sold", "Make", "Power"]
    assert table.column("Sold")[1] == "01/02/2024"
    with pytest.raises(ValueError, match="'Price' is the outcome"):
        table.column("Price")


def test_a_table_changes_its_kind_of_outcome_and_back():
    wine = load_dataset("wine")
    graded = wine.with_outcome("ordered", wine.classes[::-1])
    assert graded.classes == wine.classes[::-1]
    assert graded.with_outcome("class").fingerprint == wine.fingerprint
    with pytest.raises(ValueError, match="not numbers: they include 'cultivar_1'"):
        wine.with_outcome("number")
    stars = read_table(file(x=NOISE, stars=[1, 2, ""]), "stars")
    assert stars.with_outcome("number").labels.dropna().tolist() == [1.0, 2.0] * 10
    assert stars.with_outcome("number").with_outcome("class").fingerprint == stars.fingerprint


@pytest.mark.parametrize("written", ["${:,}", "£ {}", "{}€"])
@pytest.mark.parametrize("signed", [3, 25])
def test_a_price_may_have_its_currency_sign_in_only_some_cells(written, signed):
    cells = [written.format(price) for price in PRICES[:signed]] + PRICES[signed:-1] + ["POA"]
    text = pd.DataFrame({"Power": np.arange(30) % 7, "Price": cells}).to_csv(index=False)
    table = read_table(io.BytesIO(text.encode()), label="Price", outcome="number")
    np.testing.assert_array_equal(table.labels, [*PRICES[:-1], np.nan])
    assert warned(table, f"in only {signed} cells")
    assert warned(table, "has text in 1 cell")


def test_prices_in_two_currencies_are_not_mixed():
    table = read_table(cars(["$5000", "£6000", *PRICES[2:]]), label="Price", outcome="number")
    assert table.labels.isna().sum() == 2


def test_a_rare_grade_is_called_a_grade():
    table = read_table(cars(["low", "high"] * 14 + ["medium"] * 2), "Price", outcome="ordered")
    assert warned(table, "Some grades have fewer than 5 rows")
