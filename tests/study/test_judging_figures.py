"""The figures and sentences on what has been taught."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from simlab import Study, Table
from simlab.embeddings import Linear
from simlab.inputs.judging import Answer
from simlab.reports import judging
from simlab.reports.judging_cases import CaseTable
from simlab.reports.judging_plane import TaughtPlane


@pytest.fixture
def cars():
    features = pd.DataFrame(
        {
            "Year": [2004.0, 2005.0, 2006.0, 1990.0, 2020.0],
            "<i>km</i>": [10_000.0, 250_000.0, np.nan, 500.0, 90_000.0],
            "Colour": ["red", "red", '"><img src=x>', "blue", "blue"],
        }
    )
    ids = pd.DataFrame({"Plate": ["<b>A</b>", "B", "C", "D", "E"], "Seller": list("vwxyz")})
    return Study(Table(features, ids=ids))


def cells(html):
    lines = re.findall("<tr.*?</tr>", html)
    return [re.findall(r"<span[^>]*>(.*?)</span>|>(missing)<", line) for line in lines]


def texts(html):
    return [["".join(cell) for cell in line] for line in cells(html)]


def test_the_case_stands_between_the_others_with_every_column_as_text(cars):
    assert texts(CaseTable(cars.inputs.data).html([0, 1, 2])) == [
        ["B", "&lt;b&gt;A&lt;/b&gt;", "C"],
        ["Year", "2005", "2004", "2006"],
        ["&lt;i&gt;km&lt;/i&gt;", "250,000", "10,000", "missing"],
        ["Colour", "red", "red", "&quot;&gt;&lt;img src=x&gt;"],
        ["Seller", "w", "v", "x"],
    ]


def test_the_largest_differences_can_come_first(cars):
    html = CaseTable(cars.inputs.data).html([0, 1], differences_first=True)
    assert [line[0] for line in texts(html)[1:4]] == ["&lt;i&gt;km&lt;/i&gt;", "Year", "Colour"]


def test_the_outcome_is_in_neither_the_table_nor_the_plane_unless_it_is_asked_for(wine):
    study = Study(wine)
    data, question = study.inputs.data, study.question()
    for outcomes in (False, True):
        figure = TaughtPlane(data).figure(study.taught.embedding_, question, outcomes=outcomes)
        assert ("cultivar_" in figure.to_json()) == outcomes
        assert ("cultivar_" in CaseTable(data).html(question, outcomes=outcomes)) == outcomes
        assert list(figure.data[-1].hovertext) == wine.case_names[list(question)].tolist()


def test_the_plane_is_the_pca_of_the_weighted_rows_and_never_flips(wine):
    data = Study(wine).inputs.data
    plane, random = TaughtPlane(data), np.random.default_rng(0)
    X = data.preprocessor.transform(wine.features.iloc[plane.rows])
    logs, last, moves = np.zeros(13), None, []
    for _ in range(30):
        logs += 0.1 * random.normal(size=13)
        xy = plane.place(Linear(np.diag(np.exp(logs))))
        plain = PCA(2).fit_transform(X * np.exp(logs))
        assert np.corrcoef(pdist(xy), pdist(plain))[0, 1] > 0.99
        if last is not None:
            moves.append(np.linalg.norm(xy - last) / np.linalg.norm(last))
        last = xy
    assert 0 < min(moves) < max(moves) < 0.6
    # The same distances under mirrored axes give the same picture.
    assert plane.place(Linear(-np.diag(np.exp(logs)))) == pytest.approx(last)


@pytest.mark.parametrize("values", [[1.0, 2.0, 4.0, 8.0], [3.0] * 4])
def test_a_single_column_has_a_plane_even_if_it_is_constant(values):
    study = Study(Table(pd.DataFrame({"size": values})))
    xy = TaughtPlane(study.inputs.data).place(study.taught.embedding_, [0, 1, 2])
    assert np.isfinite(xy).all()
    assert xy[4:] == pytest.approx(xy[:3])


def test_of_many_weights_the_least_ordinary_are_shown_in_the_tables_order(wine):
    study = Study(wine)
    study.set_weights({"proline": 9, "hue": 0, "ash": 0.5}, fixed=["hue"])
    table = judging.weight_table(study.inputs)
    assert table.loc["hue"].tolist() == [0, 0, 0, 0, True]
    assert table["said"].dropna().to_dict() == {"ash": 0.5, "hue": 0, "proline": 9}
    assert judging.most_changed(table, 2).index.tolist() == ["hue", "proline"]


def test_the_panels_appear_as_there_is_something_to_show(wine):
    study = Study(wine)
    assert list(judging.judging_panels(study.inputs)) == []
    study.set_weights({"hue": 4})
    assert len(list(judging.judging_panels(study.inputs))) == 2
    answer = study.judge(*study.question())
    running = list(judging.judging_panels(study.inputs))[-1]
    marks = {trace.name: trace.y for trace in running.content.data}
    assert marks["Taught: probability"] == pytest.approx([answer.probability], abs=1e-3)
    assert marks["Euclidean: probability"] == pytest.approx([answer.euclidean], abs=1e-3)


@pytest.mark.parametrize(
    ("probability", "words"),
    [(0.8, "predicted that"), (0.5, "could not tell"), (0.2, "expected the opposite")],
)
def test_a_prediction_is_put_in_words(probability, words):
    answer = Answer("triplet", (0, 1, 2), "question", probability, 0.3)
    assert judging.prediction_sentence(answer).startswith(f"The metric {words}")


def test_the_sentence_on_training_follows_the_learner_and_the_weight(wine):
    study = Study(wine)
    study.judge(*study.question())
    study.judge(*study.split.test[:3])
    assert "XCoSiL will learn from your 1 judgement on" in judging.training_sentence(study.inputs)
    study.set_judgement_weight(0)
    assert "leaves your judgements out" in judging.training_sentence(study.inputs)
    study.set_training(learner="lmnn")
    assert re.search("LMNN.*takes no judgements.*SoftNN", judging.training_sentence(study.inputs))
