import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import chi2

from simlab import gaussian_reference, kmeans_reference, medoid_reference, random_reference

SAMPLERS = [kmeans_reference, medoid_reference, random_reference]


def test_gaussian_points_touch_the_ellipsoid_and_its_box(scaled):
    X, y = scaled
    points, labels = gaussian_reference(X, y, alpha=0.3)
    assert points.shape == (2 * 3 * 13, 13)
    for name in np.unique(y):
        covariance, level = np.cov(X[y == name].T), chi2.ppf(0.3, 13)
        offsets = points[labels == name] - X[y == name].mean(axis=0)
        assert_allclose(np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1), level)
        assert_allclose(offsets.max(axis=0), np.sqrt(level * np.diag(covariance)))
        assert_allclose(offsets.min(axis=0), -np.sqrt(level * np.diag(covariance)))


def test_a_constant_feature_or_a_single_row_gives_the_mean():
    points, _ = gaussian_reference([[0.1, 0], [0.1, 1], [0.1, 5], [7, 8]], [0, 0, 0, 1])
    assert_allclose(points[[0, 2]], [[0.1, 2]] * 2)
    assert_allclose(points[4:], [[7, 8]] * 4)


@pytest.mark.parametrize("sample", SAMPLERS)
def test_samples_are_stratified_seeded_and_skip_unlabelled_rows(scaled, sample):
    X, y = scaled[0].copy(), scaled[1].copy()
    X[::5], y[::5] = 1e6, None
    points, labels = sample(X, y, per_class=4, random_state=0)
    assert np.unique(labels, return_counts=True)[1].tolist() == [4, 4, 4]
    assert points.max() < 10
    assert_array_equal(points, sample(X, y, per_class=4, random_state=0)[0])


@pytest.mark.parametrize("sample", SAMPLERS)
def test_a_small_class_gives_what_it_has(sample):
    points, labels = sample([[0], [1], [2], [3], [9]], list("aaaab"), per_class=3, random_state=0)
    assert labels.tolist() == list("aaab")
    assert points[-1] == 9


def test_kmeans_finds_the_clusters_within_a_class():
    points, _ = kmeans_reference(
        [[0], [0], [3], [20], [22], [50]], list("aaaaab"), 2, random_state=0
    )
    assert sorted(points.ravel()) == [1, 21, 50]


def test_no_swap_improves_the_medoids(scaled):
    X, y = scaled
    points, labels = medoid_reference(X, y, per_class=3)
    rows, medoids = X[y == y[0]], points[labels == y[0]]
    cost = cdist(rows, medoids).min(axis=1).sum()
    for k in range(3):
        swapped = [np.vstack([np.delete(medoids, k, axis=0), row]) for row in rows]
        assert min(cdist(rows, other).min(axis=1).sum() for other in swapped) == pytest.approx(cost)


def test_bad_settings_are_refused(scaled):
    with pytest.raises(ValueError, match="alpha"):
        gaussian_reference(*scaled, alpha=1)
    with pytest.raises(ValueError, match="per_class"):
        random_reference(*scaled, per_class=0)
