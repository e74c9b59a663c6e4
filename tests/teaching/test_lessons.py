"""A lesson's defaults make its point, and its link opens the same in the Playground."""

import re
from dataclasses import fields
from functools import cache

import pytest

from simlab.teaching import LESSON_TITLES
from simlab.teaching.film import record
from simlab.teaching.lessons import LESSONS
from simlab.teaching.playground import player_data
from simlab.teaching.settings import Settings
from tests.helpers import ROOT


@cache
def run(name, value=None):
    return LESSONS[name].run(LESSONS[name].default if value is None else value)


def percents(outcome, place):
    return [float(panel.readouts[place].value.rstrip("%")) for panel in outcome.panels]


def test_no_number_is_typed_into_a_lesson():
    assert list(LESSONS) == list(LESSON_TITLES)
    assert not re.search(r"\d", "".join(lesson.text + lesson.task for lesson in LESSONS.values()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "place", "sign"),
    [("distance", 0, 1), ("reference", 0, -1), ("unlabelled", 1, 1), ("matrix", 0, 1)],
)
def test_the_default_shows_the_effect(name, place, sign):
    before, after = percents(run(name), place)
    assert sign * (after - before) > 3


def test_learning_mends_the_triplets():
    for epoch, violated in ((0, 2), (60, 0)):
        outcome = run("triplet", epoch)
        table, (count, energy) = outcome.panels[1].content, outcome.panels[1].readouts
        assert ((table["to own"] > table["to other"]) == (table["violated"] == "yes")).all()
        assert count.value == f"{violated} of 4"
        assert energy.value == f"{table['excess'].mean():.2f}"
        assert ("In the worst" if violated else "no triplet") in outcome.finding


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_the_link_opens_the_same_result(name):
    outcome = run(name)
    settings, problems = Settings.from_query(outcome.settings.to_query())
    assert not problems
    shown = player_data(record(settings), settings)["readouts"][: settings.frame + 1][-1]
    assert shown[3 if name == "triplet" else 0].value == outcome.panels[1].readouts[0].value


def test_the_manuals_example_runs_and_its_table_has_every_setting():
    manual, names = (ROOT / "docs" / "teaching.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert len(names["right"]) == 61
    assert [field.name for field in fields(Settings) if f"| `{field.name}` |" not in manual] == []
