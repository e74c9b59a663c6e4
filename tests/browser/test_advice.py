"""The expert's loop: scores arrive by themselves, and points are placed and dragged."""

import pytest
from playwright.sync_api import expect

from simlab import Study, explain
from tests.advice.ranges import priced_table
from tests.helpers import wait_until


def scored(visitor, cases):
    card = visitor.page.locator(f".simlab-score[data-cases='{cases}']")
    expect(card).to_be_visible()
    return card


def test_the_score_the_baselines_and_the_learned_space_follow_the_clicks(visitor):
    visitor.open("references")
    visitor.pick(per_class=2)
    card = scored(visitor, 6)
    expect(card).to_contain_text("Medoids (6)")
    expect(card.locator("b")).to_have_text(f"{visitor.saved().advice.score().accuracy:.1%}")
    visitor.until("learned-space", "plot.data.at(-1).x.length === 6")


def test_an_ideal_case_is_placed_and_dragged(visitor):
    visitor.open("references")
    visitor.press("Place")
    visitor.page.get_by_label("Class of the new case").select_option("cultivar_2")
    visitor.page.mouse.click(500, 400)
    visitor.counts(1)
    placed = visitor.saved().references
    assert placed.point_labels.tolist() == ["cultivar_2"]
    visitor.until("reference-set", "plot.data[3].marker.symbol === 'star'")
    assert visitor.cases(3)[0][1:] == pytest.approx([500, 400], abs=2)
    visitor.drag((500, 400), (620, 480))
    wait_until(lambda: visitor.settle() or not visitor.saved().references.same_as(placed))
    visitor.counts(1)
    assert visitor.cases(3)[0][1:] == pytest.approx([620, 480], abs=2)


def test_a_clicked_case_is_explained_and_flagged_once_mislabelled(visitor, wine):
    study = Study(wine)
    study.generate("medoids")
    visitor.open("references", study)
    scored(visitor, 9)
    visitor.press("Explain")
    row, x, y = next(case for case in visitor.cases(0) if case[0] in study.references.rows)
    visitor.page.mouse.click(x, y)
    visitor.sees("This case fits 'cultivar_1' best")
    visitor.choose("Its label", "cultivar_3")
    wait_until(lambda: visitor.saved().corrections)
    visitor.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    visitor.sees("looks like cultivar_1, not cultivar_3")
    assert visitor.saved().corrections == {row: "cultivar_3"}


def test_a_row_on_the_predict_page_is_explained(visitor, wine):
    study = Study(wine)
    study.train(epochs=5).wait()
    visitor.open("predict", study)
    visitor.page.get_by_role("tab", name="Test rows").click()
    panel = visitor.page.get_by_role("tabpanel", name="Test rows")
    panel.get_by_test_id("stDataFrame").first.click(position={"x": 16, "y": 52})
    expect(panel).to_contain_text("This case fits 'cultivar_1' best")


def test_a_soft_vote_shows_its_voters(visitor, wine):
    study = Study(wine)
    study.train("softnn", epochs=3).wait()
    visitor.open("predict", study)
    visitor.sees("Similar training cases give")
    visitor.until("typed-features", "plot.data[0].x.length === 11")
    visitor.choose("Who voted for the class", "cultivar_3")
    case = study.runs[0].models[0].preprocessor_.fills
    vote = explain(study.runs[0].models[0], case).votes.loc["cultivar_3", "vote"]
    visitor.sees(f"add up to the class's vote, {vote:.2%}")


def test_a_case_is_placed_with_a_typed_price(visitor):
    study = Study(priced_table())
    study.set_training(epochs=1)
    visitor.open("references", study)
    expect(visitor.page.locator("[data-name='reference-set'] .colorbar")).to_contain_text("price")
    visitor.press("Place")
    visitor.page.get_by_label("price of the new case").fill("12345.5")
    visitor.page.mouse.click(500, 400)
    visitor.counts(1)
    assert visitor.saved().references.point_labels.tolist() == [12345.5]
    visitor.until("reference-set", "plot.data[1].marker.symbol === 'star'")
    assert visitor.cases(1)[0][1:] == pytest.approx([500, 400], abs=2)
    visitor.sees("Your set runs from 12,345.5")
