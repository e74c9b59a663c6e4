import numpy as np
import pytest

from simlab import cosine_consistency
from simlab.analysis.matrices import feature_weights


def test_a_rotation_changes_the_cosine_of_L_but_not_of_M():
    L = np.diag([3.0, 4.0])
    result = cosine_consistency([L, 2 * L @ [[0, 1], [-1, 0]]])
    assert (result.mean_L, result.mean_M) == pytest.approx((0, 1))
    assert result.identity_M == pytest.approx(25 / np.sqrt(2 * (81 + 256)))


def test_one_matrix_has_no_consistency():
    with pytest.raises(ValueError, match="two or more"):
        cosine_consistency([np.eye(2)])


def test_weights_are_the_lengths_of_unit_steps():
    assert feature_weights(np.array([[3.0, 4], [0, 15]])).tolist() == [0.5, 1.5]
