"""What a few judgements imply about other rows.

A matrix or a network can agree with forty judgements by bending round those very rows, and agree no
better on any others. One weight for each column cannot, so those weights are learned first, and
stand in for the judge on further triplets.
"""

from dataclasses import replace

import numpy as np

from simlab.datasets.guidance import Guidance
from simlab.datasets.judgements import Judgements
from simlab.heartbeat import Heartbeat
from simlab.learners.judged.posterior import CHAINS, Posterior
from simlab.objectives.judgement_odds import JudgementOdds

ROWS, TRIPLETS = 200, 2000


def implied_judgements(
    X: np.ndarray, guidance: Guidance, rows: np.ndarray, heartbeat: Heartbeat
) -> Judgements:
    """Random triplets of some of these rows, each ordered by one draw of the columns' weights."""
    rng = np.random.default_rng(0)
    is_number = np.bincount(guidance.owners)[guidance.owners] == 1
    deviations = X.std(axis=0)
    X = X / np.where(is_number & (deviations > 0), deviations, 1.0)
    draws = Posterior(X, replace(guidance, judgement_weight=1.0), heartbeat).belief(rng).draws
    triplets = rng.choice(rng.permutation(rows)[:ROWS], size=(TRIPLETS, 3))
    terms = JudgementOdds.of(Judgements(triplets)).terms(X, X.var(axis=0))
    weights = draws[guidance.owners].T[rng.integers(CHAINS, size=TRIPLETS)]
    near, far = np.einsum("msd,md->sm", terms, weights)
    ordered = np.where((near < far)[:, None], triplets, triplets[:, [0, 2, 1]])
    a, b, c = ordered.T
    return Judgements(ordered[(a != b) & (a != c) & (near != far)])
