"""What someone has said about which rows are alike."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simlab.phrases import name_all

#: The arguments of ``fit`` that hold judgements, each with the number of rows in one judgement.
WIDTHS = {"triplets": 3, "similar": 2, "dissimilar": 2}


def _none(width: int) -> np.ndarray:
    return np.empty((0, width), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Judgements:
    """Judgements on the rows of one table, which are named by their positions in it.

    Attributes
    ----------
    triplets : ndarray of shape (t, 3)
        (a, nearer, farther): a is more like the second row than like the third.
    similar, dissimilar : ndarray of shape (s, 2)
        Pairs of rows that are alike, and pairs that are not.

    Examples
    --------
    >>> judgements = Judgements.of(6, triplets=[[0, 2, 4], [0, 1, 2]], similar=[[4, 5]])
    >>> judgements.within([2, 4, 0]).triplets.tolist()
    [[2, 0, 1]]
    """

    triplets: np.ndarray = field(default_factory=lambda: _none(3))
    similar: np.ndarray = field(default_factory=lambda: _none(2))
    dissimilar: np.ndarray = field(default_factory=lambda: _none(2))

    @classmethod
    def of(
        cls, n_rows: int, triplets: Any = None, similar: Any = None, dissimilar: Any = None
    ) -> "Judgements":
        """Checked judgements on a table with so many rows."""
        given = {"triplets": triplets, "similar": similar, "dissimilar": dissimilar}
        return cls(*(checked_positions(given[name], WIDTHS[name], n_rows, name) for name in WIDTHS))

    def __len__(self) -> int:
        return len(self.triplets) + len(self.similar) + len(self.dissimilar)

    @property
    def rows(self) -> np.ndarray:
        """The positions that any judgement names, sorted."""
        return np.unique(np.concatenate([getattr(self, name).ravel() for name in WIDTHS]))

    def arguments(self) -> dict[str, np.ndarray]:
        """The judgements as keywords of ``fit``. A kind of which there are none is left out."""
        return {name: getattr(self, name) for name in WIDTHS if len(getattr(self, name))}

    def within(self, rows: Any) -> "Judgements":
        """Those that name only these rows, with positions that count among them.

        This is how a judgement that involves a held-out row is kept from a fit.
        """
        rows = np.asarray(rows, dtype=np.int64)
        places = np.full(max(rows.max(initial=0), self.rows.max(initial=0)) + 1, -1)
        places[rows] = np.arange(len(rows))
        moved = [places[getattr(self, name)] for name in WIDTHS]
        return Judgements(*(each[(each >= 0).all(axis=1)] for each in moved))

    def without(self, rows: Any) -> "Judgements":
        """Those that name none of these rows. Positions stay as they are."""
        kinds = (getattr(self, name) for name in WIDTHS)
        return Judgements(*(each[~np.isin(each, rows).any(axis=1)] for each in kinds))


def checked_positions(given: Any, width: int, n_rows: int, name: str) -> np.ndarray:
    """Pairs or triplets of different rows of a table. ``name`` is the argument's, for errors."""
    layout = "(a, nearer, farther)" if width == 3 else "(a, b)"
    wanted = f"{name} must be rows of {width} positions in X, {layout}, as whole numbers"
    try:
        positions = np.asarray([] if given is None else given)
    except ValueError as error:
        raise ValueError(f"{wanted}; these rows differ in length.") from error
    if not positions.size:
        return _none(width)
    if positions.ndim != 2 or positions.shape[1] != width:
        raise ValueError(f"{wanted}; got the shape {positions.shape}.")
    if positions.dtype.kind == "O":
        positions = np.array(positions.tolist())
    if positions.dtype.kind not in "iuf" or (positions != np.round(positions)).any():
        raise ValueError(f"{wanted}; got {positions[0].tolist()!r} and the like.")
    if len(strangers := np.unique(positions[(positions < 0) | (positions >= n_rows)])):
        raise ValueError(
            f"X has {n_rows:,} rows, at the positions 0 to {n_rows - 1}, but {name} names "
            f"{name_all(strangers.tolist())}."
        )
    positions = positions.astype(np.int64)
    repeating = (np.diff(np.sort(positions, axis=1), axis=1) == 0).any(axis=1)
    if repeating.any():
        raise ValueError(
            f"A judgement compares different rows, but {name} holds "
            f"{positions[repeating][0].tolist()}."
        )
    return positions
