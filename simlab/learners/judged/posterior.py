"""What judgements say of the columns' weights: the likeliest weights, and draws from the rest.

The unknowns are the logarithms u of the weights that are not fixed, under a normal prior. A normal
approximation of the posterior would be simpler, but it fails for a column that the answers have
ruled out: its weight may be any small number, and such an approximation then draws large ones too.
Questions chosen from those draws did no better than random ones, so the draws come from the
posterior itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from simlab.datasets.guidance import Guidance
from simlab.heartbeat import Heartbeat
from simlab.objectives.judgement_odds import JudgementOdds

OPEN_VARIANCE, STATED_VARIANCE = 4.0, 1.0  # of a weight's logarithm, without a prior and with one
MOST_STEPS, LONGEST_STEP, SETTLED = 50, 2.0, 1e-5
SCOUTS, RESTARTS = 128, 2
CHAINS, JUMPS, LEAPS = 64, 8, 4
FARTHEST = 30.0  # logarithm of a weight, so that a wild leap cannot overflow


class Belief(NamedTuple):
    """The posterior, in brief.

    Attributes
    ----------
    weights : ndarray of shape (c,)
        The likeliest weights.
    draws : ndarray of shape (c, s)
    support : ndarray of shape (m,)
        The probability of each judgement, given only the others.
    """

    weights: np.ndarray
    draws: np.ndarray
    support: np.ndarray


class Mode(NamedTuple):
    """A peak of the posterior, with the upper Cholesky factor of its curvature."""

    u: np.ndarray
    energy: float
    factor: np.ndarray


class Posterior:
    """Of the weights of a table's columns, given the guidance on its rows X."""

    def __init__(self, X: np.ndarray, guidance: Guidance, heartbeat: Heartbeat) -> None:
        self._odds, self._heartbeat = JudgementOdds.of(guidance.judgements), heartbeat
        self._first, self._free = guidance.first_weights, ~guidance.fixed
        self._terms = guidance.by_column(self._odds.terms(X, X.var(axis=0)))
        self._count = guidance.judgement_weight
        free, first = self._free, self._first
        self._centre = np.log(first[free])[:, None]
        variances = np.where(np.isnan(guidance.stated), OPEN_VARIANCE, STATED_VARIANCE)
        self._precision = 1 / variances[free, None]
        # The fixed columns keep their proportion to the sum of the free ones, so each free column
        # carries a part of them. That leaves both sides linear in the free weights.
        held = self._terms[..., ~free] @ first[~free] / (first[free].sum() or 1.0)
        self._near, self._far = np.moveaxis(self._terms[..., free] + held[..., None], 1, 0).copy()
        tiny = np.finfo(float).tiny ** 0.5  # if no two rows differ, both sides are 0
        self._near += tiny
        self._far += tiny

    def belief(self, rng: np.random.Generator) -> Belief:
        u, draws = self._centre, np.repeat(self._centre, CHAINS, axis=1)
        if self._free.any():
            modes = sorted(map(self._mode, self._starts()), key=lambda mode: mode.energy)
            u, draws = modes[0].u, self._draws(modes, rng)
        draws = self._weights(draws)
        chances = self._odds.likelihoods(self._terms[:, 0] @ draws, self._terms[:, 1] @ draws)[0]
        # Dividing each draw by a judgement's own likelihood takes that judgement out again.
        importance = np.exp(-self._count * np.log(chances / chances.min(axis=1, keepdims=True)))
        support = np.sum(importance * chances, axis=1) / importance.sum(axis=1)
        return Belief(self._weights(u)[:, 0], draws, support)

    def energy(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The negative log-posterior of each column of u, and its gradient."""
        weights, offsets = np.exp(u.clip(-FARTHEST, FARTHEST)), u - self._centre
        near, far = self._near @ weights, self._far @ weights
        chances, slopes = self._odds.likelihoods(near, far)
        pulls = self._count * slopes / chances
        gradient = weights * (self._near.T @ (pulls / near) - self._far.T @ (pulls / far))
        energy = np.sum(self._precision * offsets**2, axis=0) / 2
        energy -= self._count * np.log(chances).sum(axis=0)
        return energy, gradient + self._precision * offsets

    def _starts(self) -> list[np.ndarray]:
        """The prior's centre, and those of many draws from it that explain the judgements best.

        Any answer could be a slip, so the posterior can have a mode for each way of excusing some.
        """
        if not len(self._odds):
            return [self._centre]
        noise = np.random.default_rng(0).normal(size=(len(self._centre), SCOUTS))
        scouts = self._centre + noise / np.sqrt(self._precision)
        misfits = self.energy(scouts)[0] - np.square(noise).sum(axis=0) / 2
        return [self._centre, *(scouts[:, [best]] for best in misfits.argsort()[:RESTARTS])]

    def _mode(self, u: np.ndarray) -> Mode:
        """The one that Fisher scoring reaches from u."""
        energy, gradient = self.energy(u)
        for _ in range(MOST_STEPS):
            self._heartbeat()
            factor = cho_factor(self._information(u))
            step = cho_solve(factor, gradient)
            step *= LONGEST_STEP / max(np.abs(step).max(), LONGEST_STEP)
            while (tried := self.energy(u - step))[0] > energy and np.abs(step).max() > SETTLED:
                step /= 2
            gain, u, (energy, gradient) = energy - tried[0], u - step, tried
            if gain < SETTLED:
                break
        return Mode(u, float(energy[0]), factor[0])

    def _information(self, u: np.ndarray) -> np.ndarray:
        weights = np.exp(u)
        near, far = self._near @ weights, self._far @ weights
        chances, slopes = self._odds.likelihoods(near, far)
        rates = (self._far / far - self._near / near) * weights.T  # of log(far / near) in u
        rates *= slopes * np.sqrt(self._count / np.maximum(chances * (1 - chances), 1e-12))
        return rates.T @ rates + np.diag(self._precision[:, 0])

    def _draws(self, modes: list[Mode], rng: np.random.Generator) -> np.ndarray:
        """The ends of short Hamiltonian Monte Carlo chains, which the curvature preconditions."""
        mode, lowest, factor = modes[0]
        shape = len(mode), CHAINS
        axes = solve_triangular(factor, np.eye(len(mode)))
        if not len(self._odds) or not self._count:  # the prior is normal
            return mode + axes @ rng.normal(size=shape)
        shares = np.exp([lowest - each.energy for each in modes])
        origins = np.hstack([each.u for each in modes])
        u = origins[:, rng.choice(len(modes), CHAINS, p=shares / shares.sum())]
        u = u + 0.6 * axes @ rng.normal(size=shape)
        energy, gradient = self.energy(u)
        for _ in range(JUMPS):
            self._heartbeat()
            step = rng.uniform(0.1, 0.7, CHAINS) * (10 / max(len(mode), 3)) ** 0.25
            momentum, end, end_gradient = rng.normal(size=shape), u, gradient
            total = energy + np.square(momentum).sum(axis=0) / 2
            for _ in range(LEAPS):
                momentum = momentum - step / 2 * (axes.T @ end_gradient)
                end = end + step * (axes @ momentum)
                end_energy, end_gradient = self.energy(end)
                momentum = momentum - step / 2 * (axes.T @ end_gradient)
            loss = end_energy + np.square(momentum).sum(axis=0) / 2 - total
            taken = loss < rng.exponential(size=CHAINS)
            u, energy = np.where(taken, end, u), np.where(taken, end_energy, energy)
            gradient = np.where(taken, end_gradient, gradient)
        return u

    def _weights(self, u: np.ndarray) -> np.ndarray:
        """All the columns' weights. The free ones add up to what they did at first."""
        weights, free = np.repeat(self._first[:, None], u.shape[1], axis=1), self._free
        if free.any():
            learned = np.exp(u.clip(-FARTHEST, FARTHEST))
            weights[free] = learned * (self._first[free].sum() / learned.sum(axis=0))
        return weights
