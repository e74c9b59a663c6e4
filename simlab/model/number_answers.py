"""What a regressor says of new rows: the estimate, its interval, and the cases behind it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.neighbours import nearest
from simlab.datasets.number_labels import MOST_DIGITS, outcome_text
from simlab.datasets.outcomes import Ordered
from simlab.datasets.scores import number_text
from simlab.learners.regressors.baselines import KNNRegressor
from simlab.model.model import Model
from simlab.model.real_cases import NamedCases, generated, nearest_columns, spoken
from simlab.objectives import NeighbourMean, RangeEnergy
from simlab.objectives.neighbour_vote import weight_blocks
from simlab.phrases import listing, percent

NEAREST = 5
LEVEL = 0.9
LOW, HIGH, INTERVAL_LEVEL = "interval low", "interval high", "interval level"
RANK, NAMED_WEIGHT = "expected rank", "weight of the nearest"
NO_INTERVALS = "This model has no intervals, because no row was held out from its training."


class Behind(NamedTuple):
    """Each row's nearest real cases, as arrays of shape (n, k), nearest first.

    There are ``weights`` only if an estimate is the weighted mean of the ``searched`` cases.
    """

    searched: NamedCases
    positions: np.ndarray
    distances: np.ndarray
    weights: np.ndarray | None


@dataclass(frozen=True, eq=False)
class CaseEstimate:
    """One case's answer from a regressor.

    Attributes
    ----------
    predicted : the number or the grade
    estimate : float
        The number, or the grade's expected rank from 0.
    interval : tuple or None
        Its low and high end, as numbers or grades.
    level : float
        The interval's. It is lower than was asked for if too few rows were held out.
    cases : DataFrame
        ``case``, ``outcome``, learned ``distance`` and, if the estimate is their mean, ``weight``
        of the nearest real cases. It is empty if the learner measures no distances.
    basis : str
        A sentence on how the estimate follows from the cases.
    grades : tuple
        All the grades in order; empty for a number.
    spread : float
        The difference that matters in a number, which sets how many digits are shown.
    of_references : bool
        Whether the ``cases`` are the nearest of a few references, and not of all training rows.
    """

    predicted: Any
    estimate: float
    interval: tuple[Any, Any] | None
    level: float
    cases: pd.DataFrame
    basis: str
    grades: tuple[Any, ...]
    spread: float
    of_references: bool = False

    def text(self, value: Any) -> str:
        """A prediction or an end of the interval, as it stands in a sentence."""
        return f"'{value}'" if self.grades else estimate_text(value, self.spread)

    @property
    def interval_text(self) -> str:
        """Such as "90% interval: 12,100 to 16,500"; empty if there is no interval."""
        if self.interval is None:
            return ""
        low, high = map(self.text, self.interval)
        ends = f"{low} only" if low == high else f"{low} to {high}"
        return f"{number_text(100 * self.level, 4)}% interval: {ends}"

    @property
    def headline(self) -> str:
        """Such as "About 14,200 (90% interval: 12,100 to 16,500)"."""
        said = f"{'Grade' if self.grades else 'About'} {self.text(self.predicted)}"
        return f"{said} ({self.interval_text})" if self.interval else said

    @property
    def sentences(self) -> list[str]:
        """The answer, how it comes about, and the cases by name."""
        if self.cases.empty:
            return [f"{self.headline}.", self.basis]
        k = len(self.cases)
        named = listing(map(self.case_text, self.cases["case"], self.cases["outcome"]))
        if "weight" not in self.cases:
            noun = "reference case" if self.of_references else "training case"
            lead = f"The nearest {noun} is" if k == 1 else f"The {k} nearest {noun}s are"
            return [f"{self.headline}.", f"{self.basis} {lead} {named}."]
        these = "this case" if k == 1 else f"these {k} cases"
        if np.isclose(share := self.cases["weight"].sum(), 1, rtol=0, atol=1e-9):
            return [f"{self.headline}, from {these}: {named}.", self.basis]
        return [
            f"{self.headline}. Of its weight, {percent(share)} comes from {these}: {named}.",
            self.basis,
        ]

    def case_text(self, name: str, outcome: Any) -> str:
        """A real case with its outcome, which is not rounded as an estimate is."""
        if pd.isna(outcome):
            return f"{spoken(name)} (no outcome)"
        shown = self.text(outcome) if self.grades else outcome_text(float(outcome))
        return f"{spoken(name)} ({shown})"


def estimate_text(value: float, spread: float) -> str:
    """A number to three digits, or to as many more as show a tenth of the ``spread``.

    Examples
    --------
    >>> estimate_text(14237.2, 2200.0), estimate_text(1987.3, 12.0), estimate_text(1987.3, 4.0)
    ('14,200', '1,987', '1,987.3')
    """
    if not value or not spread:
        return outcome_text(float(value))
    magnitudes = np.floor(np.log10(abs(value))) - np.floor(np.log10(spread))
    return number_text(value, int(np.clip(magnitudes + 2, 3, MOST_DIGITS)))


def estimate_columns(model: Model, rows: pd.DataFrame, level: float) -> dict[str, Any]:
    """A prediction table's columns for some encoded rows."""
    results = _estimates(model, rows, level)
    if not model.spec.has_metric:
        return results
    behind = cases_behind(model, model.preprocessor_.transform(rows), NEAREST)
    cases = behind.searched.cases
    figures = {"outcome": cases.targets[behind.positions], "distance": behind.distances}
    if behind.weights is None:
        return results | nearest_columns(cases, behind.positions, figures)
    named = nearest_columns(cases, behind.positions, figures | {"weight": behind.weights})
    return results | named | {NAMED_WEIGHT: behind.weights.sum(axis=1).clip(max=1)}


def estimate_case(
    model: Model, case: pd.DataFrame, level: float = LEVEL, k: int = NEAREST
) -> CaseEstimate:
    """The answer for one encoded row, with its k nearest cases under their positions."""
    line = {
        name: np.ravel(cells).tolist()[0] for name, cells in _estimates(model, case, level).items()
    }
    interval = (line[LOW], line[HIGH]) if LOW in line else None
    outcome, cases, spreads = model.outcome_, pd.DataFrame(), []
    grades = tuple(outcome.classes.tolist()) if isinstance(outcome, Ordered) else ()
    if model.spec.has_metric:
        scaled = model.preprocessor_.transform(case)
        behind = cases_behind(model, scaled, k)
        (positions,), real = behind.positions, behind.searched.cases
        is_twin = (real.points[positions] == scaled).all(axis=1)  # which rounding may set apart
        cases = pd.DataFrame(
            {"case": real.ids[positions], "outcome": real.targets[positions]}, positions
        ).assign(distance=np.where(is_twin, 0.0, behind.distances[0]))
        if behind.weights is not None:
            cases["weight"] = behind.weights[0]
        spreads.append(float(outcome.encode(real.targets).std()))
    if interval and not grades:
        spreads.append((interval[1] - interval[0]) / 2)
    return CaseEstimate(
        line["predicted"],
        line.get(RANK, line["predicted"]),
        interval,
        line.get(INTERVAL_LEVEL, level),
        cases,
        basis_sentence(model),
        grades,
        min(filter(None, spreads), default=0.0),
        model.kept_rows_ is None and not model.predictor_.holds_every_row,
    )


def cases_behind(model: Model, scaled: np.ndarray, k: int) -> Behind:
    """The k real cases that are nearest to each scaled row, or fewer if fewer are averaged."""
    searched = NamedCases.of_model(model)
    cases, queries = searched.cases.embedded(model.embedding_), model.embedding_(scaled)
    if averaged := _averaged_neighbours(model):
        # The regressor's own search, so that ties fall as they do there.
        distances, positions = (
            each[:, :k] for each in nearest(cases.points, queries, averaged, ties="any")
        )
        return Behind(searched, positions, distances, np.full(positions.shape, 1 / averaged))
    distances, positions = cases.nearest(queries, k)
    if model.predictor_.deciding_objective is not NeighbourMean:
        return Behind(searched, positions, distances, None)
    origin = np.median(cases.points, axis=0)  # around which the squares lose few digits
    blocks = weight_blocks(queries - origin, cases._replace(points=cases.points - origin))
    weights = [np.take_along_axis(every, positions[block], axis=1) for block, every in blocks]
    return Behind(searched, positions, distances, np.vstack(weights))


def basis_sentence(model: Model) -> str:
    """How the model's estimates follow from its cases, if they do."""
    predictor, graded = model.predictor_, isinstance(model.outcome_, Ordered)
    mean = "the grade nearest to the mean rank" if graded else "the mean outcome"
    if averaged := _averaged_neighbours(model):
        if averaged == 1:
            return "An estimate is the outcome of the nearest training case."
        return f"An estimate is {mean} of the {averaged:,} nearest training cases."
    if predictor.deciding_objective is NeighbourMean:
        return (
            f"An estimate is {mean} of all {model.case_base.size:,} training cases, in which the "
            "nearer weigh more."
        )
    if predictor.deciding_objective is RangeEnergy:
        return _energy_basis(model, "grade" if graded else "outcome")
    if not model.spec.has_metric:
        return f"{model.spec.title} measures no distances, so no cases stand behind an estimate."
    return (
        f"The estimates come from {predictor.spec.title}, so the cases that are named are only the "
        "most similar ones."
    )


def estimate_notes(model: Model) -> list[str]:
    """Sentences on what the estimates and their intervals rest on."""
    notes = [basis_sentence(model)]
    if model.intervals_ is not None:
        notes.append(model.intervals_.sentence)
    if isinstance(outcome := model.outcome_, Ordered):
        first, last = outcome.classes[[0, -1]]
        notes.append(f"Ranks run from 0 for '{first}' to {len(outcome.classes) - 1} for '{last}'.")
    return notes


def interval_warnings(model: Model, level: float) -> list[str]:
    """That the model has no intervals, or too few held-out rows for this level."""
    return [NO_INTERVALS] if model.intervals_ is None else model.intervals_.notices(level)


def _estimates(model: Model, rows: pd.DataFrame, level: float) -> dict[str, Any]:
    estimates = model.estimate(rows)
    results: dict[str, Any] = {"predicted": model.outcome_.nearest(estimates)}  # type: ignore[attr-defined]
    if model.intervals_ is not None:
        level = min(level, model.intervals_.highest_level)
        low, high = model.predict_interval(rows, level).T
        results |= {LOW: low, HIGH: high, INTERVAL_LEVEL: np.full(len(rows), level)}
    if isinstance(model.outcome_, Ordered):
        results[RANK] = estimates
    return results


def _averaged_neighbours(model: Model) -> int:
    """How many cases k-NN averages; 0 if something else predicts."""
    regressor = model.predictor_.classifier or model.predictor_.learner
    if not isinstance(regressor, KNNRegressor):
        return 0
    return min(regressor.n_neighbors, model.case_base.size)


def _energy_basis(model: Model, outcome: str) -> str:
    said = (
        f"An estimate is a mean of the possible {outcome}s, weighted by how well each fits a "
        f"case's distances to the {model.case_base.size:,} reference cases."
    )
    if model.kept_rows_ is not None and generated(model).any():
        said += (
            " Generated points are not rows of the table, so the nearest real cases are named "
            "instead."
        )
    return said
