"""Splits and folds by group, by time and by scikit-learn's splitters."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

from simlab.datasets.outcomes import Numbers
from simlab.datasets.splits import PinnedKFold, as_times, fold_rows, split_rows


def visits(patients=100, seed=0, positive=0.1):
    """Each row's class and patient. Patients have one to five visits."""
    random = np.random.default_rng(seed)
    groups = random.permutation(np.repeat(np.arange(patients), random.integers(1, 6, patients)))
    return (groups < positive * patients).astype(int), groups


def sides(split):
    return split.train, split.validation, split.test


def as_lists(folds):
    return [(sorted(train.tolist()), sorted(test.tolist())) for train, test in folds]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("patients", [100, 3000])
def test_groups_stay_whole_and_each_side_has_its_share_of_each_class(seed, patients):
    y, groups = visits(patients, seed)
    split = split_rows(y, groups=groups, random_state=seed)
    assert sorted(np.concatenate(sides(split))) == list(range(len(y)))
    assert sum(len(set(groups[rows])) for rows in sides(split)) == patients
    for rows, share in zip(sides(split), (0.65, 0.15, 0.2), strict=True):
        assert len(rows) / len(y) == pytest.approx(share, abs=0.02)
        assert y[rows].sum() / y.sum() == pytest.approx(share, abs=0.08)


def test_the_seed_fixes_a_split_by_group():
    y, groups = visits()
    first, again, other = (split_rows(y, groups=groups, random_state=s).test for s in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_pick_takes_its_group_into_training():
    y, groups = visits()
    pick = split_rows(y, groups=groups, random_state=0).test[0]
    family = set(np.flatnonzero(groups == groups[pick]))
    assert family <= set(split_rows(y, groups=groups, pinned=[pick], random_state=0).train)
    folds = fold_rows(y, 5, groups=groups, pinned=[pick])
    assert all(family <= set(train) for train, _ in folds)
    tested = np.concatenate([test for _, test in folds])
    assert sorted(tested) == sorted(set(range(len(y))) - family)


@pytest.mark.parametrize("seed", range(5))
def test_every_class_is_trained_on_though_it_lies_in_one_group(seed):
    groups = np.repeat(np.arange(8), 4)
    y = np.where(groups == 5, "rare", np.where(groups % 2, "a", "b"))
    assert set(y[split_rows(y, groups=groups, random_state=seed).train]) == {"a", "b", "rare"}
    for train, test in fold_rows(y, 3, groups=groups, random_state=seed):
        assert set(y[train]) == {"a", "b", "rare"}
        assert not set(groups[train]) & set(groups[test])


def test_sites_with_their_own_range_of_a_number_are_each_held_out():
    groups = np.repeat(np.arange(4), 40)
    folds = fold_rows(np.arange(160.0), 4, groups=groups, outcome="number")
    assert sorted(set(groups[test]).pop() for _, test in folds) == [0, 1, 2, 3]


def test_few_groups_fill_the_test_side_first():
    y = np.arange(60) % 2
    for n_groups, expected in ((3, [20, 20, 20]), (2, [30, 0, 30])):
        split = split_rows(y, groups=np.arange(60) * n_groups // 60, random_state=0)
        assert [len(rows) for rows in sides(split)] == expected
    with pytest.raises(ValueError, match="No group can be held out for testing, of the 1 group"):
        split_rows(y, groups=["site"] * 60)
    assert len(split_rows(y, 0.2, 0, groups=["site"] * 60).train) == 60
    with pytest.raises(ValueError, match="5 folds need as many groups to test, but only 3 of"):
        fold_rows(y, 5, groups=np.arange(60) // 20)


def test_rows_with_no_group_are_groups_of_their_own():
    groups = pd.Series([None, "", "NA"] * 20 + ["p1", "p1 "] * 5)
    split = split_rows(np.arange(70) % 2, groups=groups, random_state=0)
    assert all((rows < 60).any() for rows in sides(split))
    assert sum((rows >= 60).any() for rows in sides(split)) == 1


@pytest.mark.parametrize(("hidden", "stay_whole"), [(0.03, True), (0.6, False)])
def test_unlabelled_rows_are_never_held_out(hidden, stay_whole):
    y, groups = visits(positive=0.5)
    known = np.random.default_rng(0).random(len(y)) > hidden
    y = np.where(known, y, np.nan)
    split = split_rows(y, groups=groups, random_state=0)
    assert known[split.test].all()
    assert len(split.test) == pytest.approx(0.2 * known.sum(), abs=4)
    assert not set(groups[split.train[known[split.train]]]) & set(groups[split.test])
    assert set(groups[split.train]).isdisjoint(groups[split.test]) == stay_whole
    for train, test in fold_rows(y, 4, groups=groups):
        assert known[test].all()
        assert not set(groups[train]) & set(groups[test])


def test_three_visits_per_patient_flatter_a_random_split():
    random = np.random.default_rng(0)
    groups, ill = np.repeat(np.arange(200), 3), np.arange(200) % 2
    own = random.normal(size=(200, 6)) + 0.5 * ill[:, None]
    X, y = own[groups] + random.normal(0, 0.2, (600, 6)), ill[groups]

    def accuracy(**by):
        folds = fold_rows(y, 5, **by)
        return model_selection.cross_val_score(KNeighborsClassifier(3), X, y, cv=folds).mean()

    assert accuracy() > accuracy(groups=groups) + 0.15


@pytest.mark.parametrize("outcome", [{}, {"outcome": Numbers}])
def test_the_latest_rows_are_tested_and_equal_times_stay_together(outcome):
    random = np.random.default_rng(0)
    times, y = random.integers(0, 40, 400), random.integers(0, 3, 400)
    train, validation, test = (times[r] for r in sides(split_rows(y, times=times, **outcome)))
    assert train.max() < validation.min() <= validation.max() < test.min()
    assert (len(validation), len(test)) == (pytest.approx(60, abs=12), pytest.approx(80, abs=8))

    folds = fold_rows(y, 4, times=times, **outcome)
    for train, test in folds:
        assert train.tolist() == np.flatnonzero(times < times[test].min()).tolist()
        assert len(test) == pytest.approx(80, abs=12)
    assert sorted(np.concatenate([folds[0][0], *(test for _, test in folds)])) == list(range(400))


def test_late_picks_rows_with_no_time_and_a_new_class_are_trained_on():
    y, times = [*"ab" * 18, "new", "a", "new", "b"], np.arange(40.0)
    times[35] = np.nan
    always = {35, 36, 39}
    split = split_rows(y, times=times, pinned=[39])
    assert always <= set(split.train)
    assert {37, 38} <= set(split.test)
    assert all(always <= set(train) for train, _ in fold_rows(y, 3, times=times, pinned=[39]))


def test_a_fold_by_time_does_not_see_later_unlabelled_rows():
    y = [None, *"ab" * 10, None]
    for train, test in fold_rows(y, 3, times=range(22)):
        assert train.tolist() == list(range(test[0]))


def test_too_few_times_are_named():
    y = list("abab")
    assert split_rows(y, times=[1, 1, 2, 2]).test.tolist() == [2, 3]
    with pytest.raises(ValueError, match=r"have only 1 different time\."):
        split_rows(y, times=[1] * 4)
    with pytest.raises(ValueError, match=r"2 folds by time need 3 periods.* 2 different times"):
        fold_rows(y, 2, times=[1, 1, 2, 2])


@pytest.mark.parametrize(
    "times",
    [
        ["2023-12-31", "2024-02-01T08:00", "2024-02-13"],
        ["31/12/2023", "1/2/2024", "13/2/2024"],
        ["12/31/99", "2/1/24 9:30", "2/1/24 1:30 PM"],
        ["2.1.2024", "1.2.2024", "3.2.2024"],
        ["2023/12/31", "2024/2/1", "2024/10/1"],
        ["31 Dec 2023", "February 1, 2024", "13-Feb-24"],
        ["9", "10", "100.5"],
        pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.to_timedelta([1, 2, 30], unit="h"),
        pd.Categorical(["spring", "summer", "autumn"], ["spring", "summer", "autumn"], True),
    ],
)
def test_times_as_people_write_them_keep_their_order(times):
    found = as_times(pd.Series(times).reindex([2, 0, 3, 1]))
    assert found[1] < found[3] < found[0]
    assert np.isnan(found[2])


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2024", "02/01/2024"], "'seen' could have the day or the month first"),
        (["2024-01-05", "soon", "2024-01-07"], "row 2 has 'soon'"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 3 has '01/15/2024'"),
    ],
)
def test_doubtful_times_are_refused(times, cause):
    with pytest.raises(ValueError, match=cause):
        as_times(pd.Series(times, name="seen"))


@pytest.mark.parametrize(
    "splitter",
    [
        model_selection.StratifiedKFold(3, shuffle=True, random_state=0),
        model_selection.StratifiedShuffleSplit(2, random_state=0),
        model_selection.PredefinedSplit(np.arange(30) % 3 - 1),
        model_selection.GroupKFold(3),
        model_selection.LeaveOneGroupOut(),
        PinnedKFold([3], 4),
    ],
)
def test_a_splitter_gives_its_own_folds(splitter):
    y = np.array(list("bac" * 10))
    groups = np.repeat(list("vwxyz"), 6) if "Group" in repr(splitter) else None
    expected = as_lists(splitter.split(y, y, groups))
    assert as_lists(fold_rows(y, splitter, groups=groups)) == expected
    assert as_lists(fold_rows(y, splitter.split(y, y, groups))) == expected


def test_a_splitter_sees_rows_in_order_of_time_and_bands_of_a_number():
    y, times = np.linspace(0, 1, 60), np.arange(60)[::-1]
    for train, test in fold_rows(
        y, model_selection.TimeSeriesSplit(3), times=times, outcome=Numbers
    ):
        assert times[train].max() < times[test].min()
    for _, test in fold_rows(y, model_selection.StratifiedKFold(4), outcome=Numbers):
        assert np.bincount(test // 20).tolist() == [5, 5, 5]


def test_given_folds_test_neither_picks_nor_unlabelled_rows():
    folds = [([0, 1], [2, 3, 4]), ([0, 1, 3], [2])]
    assert as_lists(fold_rows([*"abab", None], folds, pinned=[2])) == [([0, 1, 2], [3])]


def test_plain_folds_are_those_of_pinned_k_fold():
    y = list("aabbbcc" * 3)
    assert as_lists(fold_rows(y, 4, pinned=[1])) == as_lists(PinnedKFold([1], 4).split(y, y))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"groups": [1, 2, 3, 4], "times": [1, 2, 3, 4]}, "by group or by time, not both"),
        ({"groups": [1, 2]}, "4 rows but 2 groups"),
        ({"times": "date"}, "a value for each row"),
        ({"folds": [([0, 1], [1, 2])]}, "Fold 1 has 1 row on both"),
        ({"folds": [([0, 1], [7])]}, "outside 0 to 3"),
        ({"folds": [0, 1, 0, 1]}, "a list of pairs"),
        ({"folds": "ten"}, "whole number of folds"),
        ({"folds": []}, "No fold has a row to test"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fold_rows(list("abab"), **{"folds": 2} | arguments)
