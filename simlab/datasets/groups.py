"""Groups of rows that belong together, such as a patient's visits, and sharing them out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simlab.datasets.encoders.cells import GAP_MARKS
from simlab.datasets.frames import as_labels

_BUNDLES = 200  # for each class; more groups than that are shared out several at a time


def known_groups(groups: Any) -> np.ndarray:
    """Each row's group, numbered from 0 in sorted order, or −1 where it is missing.

    Spaces around a name do not count. An empty name, or a mark such as "NA", is missing.
    """
    values = as_labels(groups)
    held_as = pd.api.types.infer_dtype(values)
    if values.dtype.kind == "O" and held_as not in ("integer", "floating", "mixed-integer-float"):
        values = values.astype("str").str.strip()
        values = values.mask(values.str.lower().isin([*GAP_MARKS, "-"]))
    return pd.factorize(values, sort=True)[0]


def group_codes(groups: Any) -> np.ndarray:
    """Each row's group, numbered from 0. A row whose group is missing is a group of its own.

    Examples
    --------
    >>> group_codes(["b", None, "a", "b ", None]).tolist()
    [1, 2, 0, 1, 3]
    """
    codes = known_groups(groups)
    missing = codes < 0
    codes[missing] = codes.max(initial=-1) + 1 + np.arange(missing.sum())
    return codes


def whole_groups(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A mask of rows, widened to every row of their groups."""
    return np.isin(groups, groups[rows])


def share_out(
    groups: np.ndarray,
    strata: np.ndarray,
    shares: Sequence[float],
    random: np.random.RandomState,
    head_start: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's side, such that groups stay whole and each side has its share of every stratum.

    The weightiest groups tend to go first, each to the side that most lacks its strata. That is
    the greedy way to lower the chi-squared distance from the shares. No side with a share is left
    empty while there are groups for it, and the later sides are filled first.

    Parameters
    ----------
    groups, strata : ndarray of shape (n,)
        Numbers from 0.
    shares : sequence of float
    random : RandomState
    head_start : ndarray of shape (strata,), optional
        How many other rows of each stratum the first side already has.
    """
    if not len(groups):
        return np.zeros(0, dtype=int)
    n_strata = strata.max() + 1 if head_start is None else len(head_start)
    bundles = _bundles(groups, strata, max(_BUNDLES, 4 * len(shares)), random)
    sizes = np.zeros((bundles.max() + 1, n_strata))
    np.add.at(sizes, (bundles, strata), 1)

    sides = np.flatnonzero(np.asarray(shares) > 0)
    filled = np.zeros((len(sides), n_strata))
    filled[0] = 0 if head_start is None else head_start
    totals = np.maximum(sizes.sum(axis=0) + filled[0], 1)
    wanted = np.outer(np.asarray(shares)[sides], totals)
    weights = (sizes / totals).max(axis=1) * random.uniform(0.25, 1, len(sizes))
    side_of = np.zeros(len(sizes), dtype=int)
    for done, bundle in enumerate(np.argsort(-weights)):
        size, empty = sizes[bundle], np.flatnonzero(~filled.any(axis=1))
        if len(empty) >= len(sizes) - done:
            side = empty[-1]
        else:
            # The second term spreads the groups when the sides lack their strata equally.
            fullness = (filled + size / 2) / wanted
            side = (fullness @ size + 1e-6 * filled.sum(axis=1) / wanted.sum(axis=1)).argmin()
        filled[side] += size
        side_of[bundle] = sides[side]
    return side_of[bundles]


def _bundles(
    groups: np.ndarray, strata: np.ndarray, most: int, random: np.random.RandomState
) -> np.ndarray:
    """Each row's bundle. The groups that have the same rarest stratum form ``most`` bundles."""
    groups = pd.factorize(groups)[0]
    rarity = np.bincount(strata).argsort().argsort()
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[strata])
    order = random.permutation(len(rarest))
    turn = np.empty_like(rarest)
    turn[order] = pd.Series(order).groupby(rarest[order]).cumcount().to_numpy() % most
    return pd.factorize(rarest * most + turn)[0][groups]
