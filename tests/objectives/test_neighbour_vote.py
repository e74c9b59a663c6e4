"""The soft vote and its loss, against their formulas."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from simlab.datasets.cases import Cases
from simlab.objectives import NeighbourVote, neighbour_vote

RNG = np.random.default_rng(0)
POINTS, TARGETS = RNG.normal(size=(2, 12, 3)), np.r_[2, np.arange(11) % 2]


def plain_weights(distances):
    weights = np.e**-distances / (distances + neighbour_vote.NEAR)
    return weights / weights.sum(-1)[..., None]


def plain_loss(distances, targets, case_targets):
    weights = plain_weights(distances) * torch.tensor(targets[:, None] == case_targets)
    return -torch.log(weights.sum(-1) + neighbour_vote.FLOOR).sum()


def test_the_objective_gives_the_gradient_in_the_squared_distances():
    squares = torch.tensor(cdist(*POINTS, "sqeuclidean"), requires_grad=True)
    expected = plain_loss(squares.sqrt(), TARGETS, TARGETS)
    loss, gradient = NeighbourVote().loss(squares.detach().numpy(), TARGETS, TARGETS)
    assert loss == pytest.approx(expected.item())
    assert_allclose(gradient, torch.autograd.grad(expected, squares)[0], atol=1e-12)


@pytest.mark.parametrize("leave_out", [False, True])
def test_votes_in_blocks_equal_the_formula(leave_out, monkeypatch):
    monkeypatch.setattr(neighbour_vote, "BLOCK", 60)
    cases = Cases.of_rows(POINTS[0], TARGETS)
    distances = cdist(POINTS[0], POINTS[0])
    if leave_out:
        np.fill_diagonal(distances, np.inf)
    votes = neighbour_vote.class_votes(POINTS[0], cases, 3, cases.ids if leave_out else None)
    assert_allclose(votes, plain_weights(distances) @ np.eye(3)[TARGETS], atol=1e-10)
