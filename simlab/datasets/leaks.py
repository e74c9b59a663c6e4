"""What the test rows share with the training rows, and that may flatter a score."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simlab.datasets.frames import as_frame, as_labels
from simlab.datasets.groups import known_groups
from simlab.datasets.split_rules import Fold
from simlab.datasets.splits import Split
from simlab.datasets.times import are_dates, as_times
from simlab.phrases import count, name_words

_SOMEONE = (
    "patient|subject|speaker|participant|person|individual|respondent|volunteer|donor|customer"
    "|client|user|student|pupil|employee|player|writer|animal|mouse|rat|cow|specimen|proband"
    "|paciente|sujet"
)
_SOMETHING = (
    "pat|subj|case|sample|household|family|account|session|recording|device|machine|unit|batch|site"
)
_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|identifier)|id .*|mrn|pid|({_SOMEONE})"
    rf"|({_SOMEONE}|{_SOMETHING}) ?(id|no|nr|num|number|code|key|name|ref)"
)
_SERIAL = r"^([^\W\d_]{1,12}[-_ #]?)\d{2,}$"  # such as P017
_FEWEST_NAMED, _FEWEST_SERIALS = 5, 12  # with fewer values, a feature is an ordinary category
_MOST_COLUMNS = 2  # that are each given a sentence
_COPIES_SHARE = 0.01  # of the test rows; fewer copies cannot move a score by much
_BEYOND_CHANCE = 3


class Leak(NamedTuple):
    """A warning about a split. ``group`` names the column to split by, if that is the remedy."""

    sentence: str
    group: str | None = None


def find_leaks(
    features: Any,
    ids: pd.DataFrame | None,
    splits: Split | Iterable[Split | Fold],
    *,
    labels: Any = None,
    groups: Any = None,
    times: Any = None,
    ignored: pd.DataFrame | None = None,
) -> list[Leak]:
    """Ids that repeat across a split, rows that are copied across it, and exceptions to its rule.

    Parameters
    ----------
    features : DataFrame or array
        A column whose name or values are those of an id is checked as one.
    ids : DataFrame or None
    splits : Split, or list of Split or of (train, test)
    labels : array-like, optional
        Unlabelled training rows give no outcome away, and do not count.
    groups, times : array-like, optional
        What the rows were split by.
    ignored : DataFrame, optional
        More columns that may hold an id.

    Examples
    --------
    >>> ids = pd.DataFrame({"patient": ["a", "a", "b", "c"]})
    >>> [leak.group for leak in find_leaks([[1], [2], [3], [4]], ids, [([0, 2], [1, 3])])]
    ['patient']
    """
    features = as_frame(features)
    labelled = np.ones(len(features), dtype=bool)
    if labels is not None:
        labelled = as_labels(labels).notna().to_numpy()
    whole = [_as_fold(split) for split in ([splits] if isinstance(splits, Split) else splits)]
    folds = [(train[labelled[train]], test) for train, test in whole if len(test)]
    if not folds:
        return []
    leaks = []
    if groups is not None:
        leaks += _check_groups(groups, whole, folds)
    if times is not None:
        leaks += _check_times(as_times(times), folds)
    columns = [column for _, column in (pd.DataFrame() if ids is None else ids).items()]
    columns = [column for column in columns if column.name != "sheet" and not are_dates(column)]
    for frame in (features, pd.DataFrame() if ignored is None else ignored):
        columns += [column for _, column in frame.items() if looks_like_an_id(column)]
    chosen = [getattr(groups, "name", None), getattr(times, "name", None)]
    repeats = [
        _repeated_id(column, folds, column.name in features, times is not None)
        for column in columns
        if column.name not in chosen
    ]
    leaks += [leak for leak in repeats if leak][:_MOST_COLUMNS]
    return leaks + _copied_rows(features, folds)


def leak_notices(features: Any, ids: pd.DataFrame | None, splits: Any, **known: Any) -> list[str]:
    """The sentences of `find_leaks`, which has the same arguments."""
    return [leak.sentence for leak in find_leaks(features, ids, splits, **known)]


def looks_like_an_id(column: pd.Series) -> bool:
    """Whether a column is named as people's ids are, or holds serials such as P017."""
    named = bool(_ID_NAME.fullmatch(name_words(str(column.name))))
    if column.dtype.kind in "iuf":
        return named and column.nunique() >= _FEWEST_NAMED and (column.dropna() % 1 == 0).all()
    if column.dtype.kind != "O":
        return False
    distinct = column.iloc[:20_000].dropna().astype("str").drop_duplicates()
    if named or len(distinct) < _FEWEST_SERIALS:
        return named and column.astype("str").nunique() >= _FEWEST_NAMED
    prefixes = distinct.iloc[:200].str.extract(_SERIAL)[0]
    return bool(prefixes.value_counts().max() >= 0.9 * len(prefixes))


def _as_fold(split: Split | Fold) -> Fold:
    train, test = (split.train, split.test) if isinstance(split, Split) else split
    return np.asarray(train, dtype=int), np.asarray(test, dtype=int)


def _shared(codes: np.ndarray, folds: list[Fold]) -> np.ndarray:
    """A mask of the rows that are tested while a training row has their code, other than −1."""
    shared = np.zeros(len(codes), dtype=bool)
    for train, test in folds:
        trained = np.zeros(codes.max() + 2, dtype=bool)
        trained[codes[train]] = True
        shared[test] |= trained[codes[test]]
    return shared & (codes >= 0)


def _n_tested(folds: list[Fold]) -> int:
    return len(pd.unique(np.concatenate([test for _, test in folds])))


def _of_the_test_rows(rows: np.ndarray, folds: list[Fold]) -> str:
    return f"{rows.sum():,} of the {count(_n_tested(folds), 'test row')}"


def _repeated_id(
    column: pd.Series, folds: list[Fold], is_feature: bool, by_time: bool
) -> Leak | None:
    codes = known_groups(column)
    shared = _shared(codes, folds)
    if not shared.any() or codes.max() < 1:
        return None
    name, values = f"'{column.name}'", len(pd.unique(codes[shared]))
    found = (
        f"{name} repeats across the split: for {_of_the_test_rows(shared, folds)}, a training row "
        f"has the same {name} ({count(values, 'value')} in all)."
    )
    if by_time:
        remedy = (
            f"That is fine if the model is for later rows with the same {name}. If it is for new "
            "ones, split"
        )
    else:
        remedy = "Rows that belong together are alike, so the score may be too good. Split"
    remedy += f" by group, with {name} as the group"
    if is_feature:
        remedy += ", and do not learn from it"
    return Leak(f"{found} {remedy}.", str(column.name))


def _check_groups(groups: Any, whole: list[Fold], folds: list[Fold]) -> list[Leak]:
    codes, sentences = known_groups(groups), []
    if missing := int((codes < 0).sum()):
        sentences.append(
            f"The group is missing in {count(missing, 'row')}. Each such row was taken for a group "
            "of its own."
        )
    if (shared := _shared(codes, folds)).any():
        sentences.append(
            f"This split does not keep the groups whole: for {_of_the_test_rows(shared, folds)}, "
            "a training row is of the same group, so the score may be too good."
        )
    elif (shared := _shared(codes, whole)).any():
        sentences.append(
            f"Unlabelled rows are always training rows, so {_of_the_test_rows(shared, folds)} are "
            "of a group that has some there. Those rows give no outcome away."
        )
    return [Leak(sentence) for sentence in sentences]


def _check_times(times: np.ndarray, folds: list[Fold]) -> list[Leak]:
    sentences, late = [], np.zeros(len(times), dtype=bool)
    if missing := int(np.isnan(times).sum()):
        sentences.append(
            f"The time is missing in {count(missing, 'row')}. Such rows are used for training and "
            "never tested, though they may be recent."
        )
    for train, test in folds:
        late[train] |= times[train] >= np.nanmin(times[test], initial=np.inf)
    if late.any():
        sentences.append(
            f"The training rows include {count(int(late.sum()), 'row')} from the tested period, so "
            "the score may be too good. A picked or relabelled row is always trained on, and so is "
            "the earliest row of each class."
        )
    return [Leak(sentence) for sentence in sentences]


def _copied_rows(features: pd.DataFrame, folds: list[Fold]) -> list[Leak]:
    """A warning if more test rows have a copy in training than columns like these would cause."""
    codes = _row_codes(features)
    copied = _shared(codes, folds)
    if copied.sum() < _COPIES_SHARE * _n_tested(folds) or len(pd.unique(codes[copied])) < 2:
        return []
    by_chance = _shared(_row_codes(features, np.random.default_rng(0)), folds)
    if copied.sum() <= _BEYOND_CHANCE * by_chance.sum():
        return []
    return [
        Leak(
            f"Rows are duplicated across the split: for {_of_the_test_rows(copied, folds)}, a "
            "training row is the same in every feature. If those are one case entered twice, the "
            "score is too good: remove the copies, or split by a group that keeps them together. "
            "If they are different cases that happen to agree, nothing is wrong."
        )
    ]


def _row_codes(features: pd.DataFrame, shuffler: np.random.Generator | None = None) -> np.ndarray:
    """A code that equal rows share. A ``shuffler`` first shuffles each column on its own."""
    digest = np.zeros(len(features), dtype=np.uint64)
    for _, column in features.items():
        values = column.astype("str") if column.dtype == object else column
        hashes = pd.util.hash_pandas_object(values, index=False).to_numpy()
        digest *= np.uint64(1_000_003)
        digest += hashes if shuffler is None else shuffler.permutation(hashes)
    return pd.factorize(digest)[0]
