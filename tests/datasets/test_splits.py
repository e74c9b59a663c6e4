import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

from simlab import CCoAT, PinnedKFold
from simlab.datasets.splits import row_mask, split_rows

labels = st.lists(st.sampled_from(["a", "a", "b", "c", None]), min_size=1, max_size=60)


@given(labels, st.integers(0, 99))
def test_a_split_is_a_partition_that_trains_on_every_class(y, seed):
    split = split_rows(y, 0.3, 0.4, pinned=[0], random_state=seed)
    assert sorted([*split.train, *split.validation, *split.test]) == list(range(len(y)))
    assert 0 in split.train
    assert {y[row] for row in split.train} == set(y)
    assert None not in [y[row] for row in (*split.validation, *split.test)]


def test_a_split_is_stratified_and_seeded():
    y = np.repeat([-1, 1], [100, 20])
    split = split_rows(y, 0.15, 0.2, random_state=1)
    assert np.unique(y[split.test], return_counts=True)[1].tolist() == [20, 4]
    assert np.unique(y[split.validation], return_counts=True)[1].tolist() == [15, 3]
    assert split.test.tolist() == split_rows(y, 0.15, 0.2, random_state=1).test.tolist()
    assert split.test.tolist() != split_rows(y, 0.15, 0.2, random_state=2).test.tolist()


def test_folds_test_each_free_row_once_and_no_other():
    y = ["a"] * 20 + ["b"] * 13 + [None] * 3 + ["alone"]
    folds = list(PinnedKFold([0, 21], n_splits=4).split(y, y))
    assert sorted(np.concatenate([test for _, test in folds])) == [*range(1, 21), *range(22, 33)]
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert sum(y[row] == "b" for row in test) == 3


def test_folds_work_in_scikit_learn(scaled):
    X, y = scaled
    scores = cross_val_score(CCoAT(), X, y, cv=PinnedKFold(np.arange(len(y)) < 5, n_splits=3))
    assert len(scores) == 3
    assert scores.min() > 0.75


def test_too_many_folds_are_explained():
    with pytest.raises(ValueError, match="only 3 are labelled and not picked"):
        list(PinnedKFold([0], n_splits=4).split(range(4), [0, 0, 1, 1]))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([True], "mask of 1"),
        ([4], "outside 0 to 3"),
        ([0.5], "boolean mask or"),
        ([0, 1, 1, 0], "only 0 and 1"),
    ],
)
def test_bad_row_lists_are_refused(rows, cause):
    with pytest.raises(ValueError, match=cause):
        row_mask(rows, 4, "pinned")
