"""The plain operations of a torch step, against autograd and the objectives' own formulas."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from simlab.objectives import NeighbourMean, NeighbourVote, RangeEnergy
from simlab.objectives.operations.adam import adam, adam_rates
from simlab.objectives.operations.pairs import chain, distances
from simlab.objectives.operations.ranges import candidate_table, range_loss
from simlab.objectives.operations.votes import vote_loss
from simlab.objectives.range_energy import ranking_weights


def one_fold(*arrays):
    return [torch.tensor(array)[None] for array in arrays]


@pytest.mark.parametrize(("b", "m"), [(3, 7), (3, 4), (7, 7)])
def test_distances_and_their_chain_rule_equal_autograd(b, m):
    rng = np.random.default_rng(0)
    points = torch.tensor(rng.normal(size=(2, 3, 5, 7)), requires_grad=True)
    expected = (points[..., :b, None] - points[..., None, -m:]).square().sum(2)
    slopes = torch.tensor(rng.normal(size=expected.shape))
    assert_allclose(distances(points.detach(), b, m), expected.detach(), atol=1e-12)
    assert_allclose(
        chain(points.detach(), slopes), torch.autograd.grad(expected, points, slopes)[0]
    )


@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1, 2, 2, 3], [0, 1, 2, 3, 4, -1, -1]])
@pytest.mark.parametrize("objective", [NeighbourVote(), NeighbourMean()], ids=["vote", "mean"])
def test_a_vote_or_a_mean_is_its_objectives(objective, groups):
    rng, is_number = np.random.default_rng(3), isinstance(objective, NeighbourMean)
    targets = rng.normal(size=7) if is_number else np.arange(7.0) % 2
    D, own = rng.uniform(0.1, 4, (4, 7)), np.arange(7) if groups is None else np.array(groups)
    rows = one_fold(D[None], targets, np.full(4, 0.25))
    losses, slopes = vote_loss(*rows, groups and one_fold(own)[0], is_number)

    barred = np.where((own[:4, None] == own) | (own < 0), np.inf, D)
    value, expected = objective.loss(barred, targets[:4], targets)
    assert losses.sum().item() == pytest.approx(value / 4)
    assert_allclose(slopes[0, 0], expected / 4, atol=1e-9)


@pytest.mark.parametrize("padding", [0, 3])
def test_the_loss_of_a_range_is_its_objectives(padding):
    rng = np.random.default_rng(4)
    objective = RangeEnergy(np.sort(rng.normal(size=6)), rng.dirichlet(np.ones(6)))
    D, targets, cases = rng.uniform(0, 4, (5, 7)), 2 * rng.normal(size=5), rng.normal(size=7)
    ranking = np.pad(ranking_weights(cases, objective.candidates), ((0, 0), (0, padding)))
    terms = ranking, candidate_table(objective, 6 + padding)
    losses, slopes = range_loss(*one_fold(D[None], targets, np.ones(5), *terms))
    value, expected = objective.loss(D, targets, cases)
    assert losses.sum().item() == pytest.approx(value)
    assert_allclose(slopes[0, 0], expected, atol=1e-12)


def test_adam_is_torchs_and_leaves_a_fold_without_rates_as_it_is():
    rng = np.random.default_rng(5)
    start, gradients = rng.normal(size=6), rng.normal(size=(4, 6))
    theirs = torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.Adam([theirs], 0.1, (0.9, 0.99), weight_decay=0.3)
    state = torch.tensor(np.array([[start] * 2, *np.zeros((2, 2, 6)), [start] * 2]))
    scales = torch.tensor([1.0, 1.0, 1.0, 0.0]).double()[:, None, None].expand(4, 2, 6)
    updates, idle, path = np.arange(1, 5), state[:, 1].clone(), []
    table = adam_rates(updates, 0.1, (0.9, 0.99), 0.3, 1 / updates)
    for gradient, rates in zip(gradients, table, strict=True):
        both = torch.tensor(np.array([gradient] * 2)), scales, torch.tensor(np.outer([1, 0], rates))
        adam(state, *both)
        theirs.grad = torch.tensor(gradient)
        optimiser.step()
        path.append(theirs.detach().numpy().copy())
    assert_allclose(state[0, 0], path[-1])
    assert_allclose(state[3, 0], np.mean(path, axis=0))
    assert torch.equal(state[:, 1], idle)
