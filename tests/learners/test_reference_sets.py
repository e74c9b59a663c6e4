import numpy as np
import pytest
from numpy.testing import assert_array_equal

from simlab import SimlabWarning, XCoSiL, gaussian_reference

PICKS = [0, 70, 150]


def mask(*rows):
    return np.isin(range(178), rows)


def test_rows_and_the_same_points_learn_the_same_matrix(scaled):
    X, y = scaled
    rows = XCoSiL(epochs=3, random_state=0).fit(X, y, reference_mask=mask(*PICKS))
    points = XCoSiL((X[PICKS], y[PICKS]), epochs=3, random_state=0).fit(X, y)
    assert_array_equal(rows.components_, points.components_)


def test_the_default_is_the_gaussian_set_and_picks_can_join_it(scaled):
    assert_array_equal(XCoSiL(epochs=1).fit(*scaled).references_, gaussian_reference(*scaled)[0])
    joined = XCoSiL("gaussian", epochs=1).fit(*scaled, reference_mask=mask(5))
    assert joined.reference_rows_.tolist() == [5] + [-1] * 78


@pytest.mark.parametrize("method", ["kmeans", "medoids", "random"])
def test_methods_by_name(scaled, method):
    fitted = XCoSiL(method, per_class=2, epochs=10, random_state=0).fit(*scaled)
    assert len(fitted.references_) == 6
    assert fitted.score(*scaled) > 0.9


def test_a_gaussian_set_too_large_gives_way_to_prototypes():
    y = np.arange(200) % 20
    X = np.random.default_rng(0).normal(size=(200, 126))
    with pytest.warns(SimlabWarning, match="5,040 points.*k-means"):
        assert len(XCoSiL(epochs=0).fit(X, y).references_) == 60


def test_unscaled_features_and_foreign_units_are_warned_of(wine, scaled):
    with pytest.warns(SimlabWarning) as caught:
        XCoSiL(epochs=0).fit(wine.features, wine.labels)
    assert "'proline' spreads" in str(caught[0].message)
    with pytest.warns(SimlabWarning) as caught:
        XCoSiL((wine.features.iloc[PICKS], wine.labels[PICKS]), epochs=0).fit(*scaled)
    assert "same units" in str(caught[0].message)


@pytest.mark.parametrize(
    ("reference", "picked", "cause"),
    [
        ("auto", mask(0, 70), "no reference case for 'cultivar_3'"),
        ("auto", mask(), "no reference case for 'cultivar_1', 'cultivar_2' and"),
        ("auto", mask(1, *PICKS), "needs a label"),
        ("auto", PICKS, "True or False for each row"),
        ((np.zeros((1, 2)), ["cultivar_1"]), None, "2 features, but X has 13"),
        ((np.zeros((1, 13)), ["beer"]), None, "'beer', which no training row has"),
        ((np.zeros((1, 13)), [None]), None, "needs a label"),
        ("best", None, "'reference' parameter"),
    ],
)
def test_a_bad_reference_set_names_the_cause(scaled, reference, picked, cause):
    X, y = scaled[0], scaled[1].copy()
    y[1] = None
    with pytest.raises(ValueError, match=cause):
        XCoSiL(reference).fit(X, y, reference_mask=picked)
