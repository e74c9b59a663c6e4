"""What a user says about mistakes: class weights, a table of costs, a threshold, and the score."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from simlab.datasets.class_weights import class_weights
from simlab.datasets.labels import class_codes
from simlab.phrases import name_all

#: Two classes this close in size count as equal, so that every fold finds the same one the rarer.
NEAR_EQUAL = 0.9
MOST_IMPORTANT = 100  # times another class, in calibrating; a free mistake must not drop its class


@dataclass(frozen=True, eq=False)
class Stakes:
    """What is at stake in a decision among one fit's classes.

    Attributes
    ----------
    classes, sizes : ndarray of shape (K,)
        The classes, and each one's number of training rows.
    weights : ndarray of shape (K,) or None
        The class weights.
    trained_with_weights : bool
        Whether the probabilities that the decision starts from are under those weights already.
    costs : ndarray of shape (K, K) or None
        By true class and predicted class.
    threshold : float, "auto" or None
    scoring : str or None
    positive : int
        Of two classes, the place of the one that a threshold is for.
    """

    classes: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray | None
    trained_with_weights: bool = False
    costs: np.ndarray | None = None
    threshold: float | str | None = None
    scoring: str | None = None
    positive: int = 1

    @classmethod
    def of(
        cls, classes: np.ndarray, codes: np.ndarray, settings: Mapping[str, Any], trained: bool
    ) -> Self:
        """From a model's parameters, which are checked against the training rows' classes."""
        weights = class_weights(settings["class_weight"], classes, codes)
        costs, threshold = settings["costs"], settings["threshold"]
        check_threshold(threshold, classes, costs)
        sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
        return cls(
            classes,
            sizes,
            weights,
            trained and weights is not None,
            None if costs is None else cost_matrix(costs, classes),
            threshold if threshold is None or isinstance(threshold, str) else float(threshold),
            settings["scoring"],
            0 if sizes[0] < NEAR_EQUAL * sizes[1] else 1,
        )

    @property
    def mistake_costs(self) -> np.ndarray:
        """With two classes, how much more it costs to miss a row of each than to find it."""
        assert self.costs is not None
        return self.costs.sum(axis=1) - 2 * self.costs.diagonal()

    @property
    def importance(self) -> np.ndarray | None:
        """How much a mistake on a row of each class matters, where weights or costs say."""
        stakes = self.weights if self.only_weighs else None
        if self.costs is not None:
            stakes = (self.costs - self.costs.diagonal()[:, None]).sum(axis=1)
        return None if stakes is None else np.maximum(stakes / stakes.max(), 1 / MOST_IMPORTANT)

    @property
    def only_weighs(self) -> bool:
        """Whether nothing but class weights was given."""
        return self.costs is None and self.threshold is None


def cost_matrix(costs: Any, classes: Any) -> np.ndarray:
    """The cost of predicting each class (columns) for a row of each class (rows).

    ``costs`` is a DataFrame of that layout, or a mapping ``{true: {predicted: cost}}``. A mistake
    that it leaves out costs 1, and a right answer 0.

    Examples
    --------
    >>> cost_matrix({"ill": {"well": 20}}, ["ill", "well"]).tolist()
    [[0.0, 20.0], [1.0, 0.0]]
    """
    cells = cost_cells(costs)
    named = list(dict.fromkeys(name for cell in cells for name in cell[:2]))
    places = dict(zip(named, class_codes(named, classes).tolist(), strict=True))
    strangers = [name for name in named if places[name] < 0]
    # As with class weights, a fold may lack a class of the table if all its own are named.
    if strangers and len(named) - len(strangers) < len(classes):
        raise ValueError(
            f"The costs name {name_all(strangers)}, but the classes are {name_all(classes)}."
        )
    matrix = 1 - np.eye(len(classes))
    for true, predicted, cost in cells:
        if places[true] >= 0 and places[predicted] >= 0:
            matrix[places[true], places[predicted]] = cost
    extra = matrix - matrix.diagonal()[:, None]
    if (extra < 0).any():
        true, predicted = np.argwhere(extra < 0)[0]
        raise ValueError(
            f"Taking '{classes[true]}' for '{classes[predicted]}' costs less than getting it "
            "right. The costs have a row for each true class, and a column for each predicted one."
        )
    if not extra.any():
        raise ValueError("No mistake costs more than a correct prediction, so any class would do.")
    return matrix


def cost_cells(costs: Any) -> list[tuple[Any, Any, float]]:
    """The true class, predicted class and cost of each cell that is filled in."""
    if isinstance(costs, pd.DataFrame):
        if costs.index.has_duplicates or costs.columns.has_duplicates:
            raise ValueError("The table of costs names a class twice.")
        costs = costs.to_dict("index")
    if not (isinstance(costs, Mapping) and all(isinstance(row, Mapping) for row in costs.values())):
        raise ValueError(
            "costs is a DataFrame with a row for each true class and a column for each predicted "
            f"one, or a mapping such as {{'ill': {{'well': 20}}}}; got {costs!r}."
        )
    cells = []
    for true, row in costs.items():
        for predicted, cost in row.items():
            if pd.isna(cost) is True:
                continue
            if not (isinstance(cost, Real) and 0 <= float(cost) < np.inf):
                raise ValueError(
                    f"The cost of taking '{true}' for '{predicted}' must be a number, 0 or more; "
                    f"got {cost!r}."
                )
            cells.append((true, predicted, float(cost)))
    return cells


def check_threshold(threshold: Any, classes: Any, costs: Any = None) -> None:
    """Refuse a threshold that makes no sense, by itself or with these classes and costs."""
    if threshold is None:
        return
    automatic = isinstance(threshold, str) and threshold == "auto"
    if not automatic and not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
        raise ValueError(
            f"threshold is a probability above 0 and below 1, or 'auto'; got {threshold!r}."
        )
    if len(classes) != 2:
        raise ValueError(
            f"A threshold parts two classes, but there are {len(classes):,}. Give class weights "
            "or a table of costs instead."
        )
    if costs is not None and not automatic:
        raise ValueError(
            "A fixed threshold leaves nothing for the costs to decide. Give one or the other, or "
            "the costs with threshold='auto'."
        )
