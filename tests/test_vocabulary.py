"""The pages and messages use the glossary's words, and the names that it replaced do not return."""

import ast
import re

import pytest

from simlab import Study, Table, load_dataset
from simlab.learners.registry import LEARNERS, REGRESSORS
from simlab.reports.choice_panels import choice_panels
from tests.helpers import ROOT

DEFINED = set(re.findall(r"\*\*(.+?)\*\*", (ROOT / "docs/glossary.md").read_text("utf-8")))

#: Each retired phrase, with the words that take its place.
RETIRED = {
    r"\bfeedback\b": "judgements",
    r"\b(your|the other) answers\b": "judgements",
    r"\breference points?\b": "reference case",
    r"\bgiven points?$": "ideal case",
    r"taught similarity|teach the similarity": "metric",
    r"loss without it|lowest loss": "expected error, relative error or Brier score",
    r"\b(labels?|cases?|points?|medoids|seconds|one) an? (class|epoch|fold|core)\b(?!')": "per",
}


def sentences(source):
    """The line and text of each string of several words, except docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    patterns = {
        node.args[0]
        for node in nodes
        if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).startswith("re.")
    }
    for node in nodes:
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text and " " in node.value and node not in docstrings and node not in patterns:
            yield node.lineno, node.value


def retired_phrases(source):
    return [
        f"line {line}: for “{found[0]}” write “{successor}”"
        for line, text in sentences(source)
        for phrase, successor in RETIRED.items()
        if (found := re.search(phrase, text, re.IGNORECASE))
    ]


@pytest.mark.slow
def test_no_page_or_message_uses_a_retired_phrase():
    files = [*(ROOT / "simlab").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    found = {str(file): retired_phrases(file.read_text("utf-8")) for file in files}
    assert len(found) > 100
    assert {file: phrases for file, phrases in found.items() if phrases} == {}


def test_a_retired_phrase_is_found_in_a_message_but_not_in_a_docstring():
    source = '"""Your feedback."""\nsay(f"{n} labels a class")\nsay("3 labels per class")\n'
    assert retired_phrases(source) == ["line 2: for “labels a class” write “per”"]


def test_the_glossary_explains_every_acronym_in_a_learners_title():
    words = {
        word
        for spec in (*LEARNERS.values(), *REGRESSORS.values())
        for word in spec.title.split()
        if word[1:] != word[1:].lower()
    }
    assert {"XCoSiL", "k-NN", "SVM"} <= words
    assert words - DEFINED == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "measure"), [("iris", "Brier score"), ("diabetes", "relative error")]
)
def test_autometric_calls_its_measure_by_the_glossarys_name(dataset, measure):
    table = load_dataset(dataset)
    small = Table(table.features[::4], table.labels[::4], outcome=table.outcome)
    run = Study(small).train("auto", epochs=1, time_budget=600).wait()
    (panel,) = choice_panels(run)
    assert f"{measure} (lower is better)" in panel.content
    assert f"had the lowest {measure}" in panel.about
    assert measure.capitalize() in DEFINED
