"""Making the per-column form of an embedding's metric."""

from dataclasses import replace
from typing import Any

import numpy as np

from simlab.datasets.neighbours import nearest_others
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.model.portable.fidelity import Fidelity, neighbours_among
from simlab.model.portable.form import PerColumnMetric, coordinates
from simlab.model.portable.shapes import blocks_of, is_sum_over_columns, own_terms

FEWEST_ROWS = 6
SAMPLE_CELLS, LEAST_SAMPLE, MOST_SAMPLE = 500_000, 200, 2000
CHECKED_SHARE, MOST_CHECKED = 1 / 3, 200
RANDOM_PARTNERS = 10
ROUNDS, STEPS = 2, 60
FLOOR = 1e-3  # of the mean squared distance; the error of a still nearer pair counts no more


def per_column_metric(embedding: Embedding, preprocessor: Preprocessor, X: Any) -> PerColumnMetric:
    """The form, fitted on some of a fixed sample of the rows and checked on the others."""
    frame = preprocessor.named(X)
    if len(frame) < FEWEST_ROWS:
        raise ValueError(
            f"The per-column form is fitted and checked on rows, and needs {FEWEST_ROWS} or more; "
            f"got {len(frame)}."
        )
    most = int(np.clip(SAMPLE_CELLS // len(preprocessor.names), LEAST_SAMPLE, MOST_SAMPLE))
    sample = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:most]]
    encoded, scaled = preprocessor.encode(sample), preprocessor.transform(sample)
    full = embedding(scaled)
    checked = min(round(CHECKED_SHARE * len(sample)), MOST_CHECKED)
    terms = own_terms(embedding, preprocessor, scaled[checked:])
    exact = is_sum_over_columns(embedding, preprocessor)
    if not exact:
        places = [
            term.locate(encoded[checked:, at])
            for term, (_, at) in zip(terms, blocks_of(preprocessor), strict=True)
        ]
        weights = _fitted_weights(places, np.array([term.weight for term in terms]), full[checked:])
        terms = [replace(term, weight=w) for term, w in zip(terms, weights, strict=True)]
    fidelity = Fidelity.measure(full, coordinates(terms, encoded), checked, exact)
    return PerColumnMetric(preprocessor, tuple(terms), fidelity)


def _fitted_weights(places: list[np.ndarray], weights: np.ndarray, full: np.ndarray) -> np.ndarray:
    """The weights that make the form's distances nearest to the full metric's, in proportion.

    Each row is paired with its nearest rows under both metrics, and with a few at random. The
    error is the Itakura-Saito divergence of the squared distances, which depends only on their
    ratio, so a near pair counts as much as a far one. Its multiplicative update keeps weights ≥ 0.
    """
    n, k = len(full), neighbours_among(len(full))
    shifts = np.random.default_rng(0).integers(1, n, (n, RANDOM_PARTNERS))
    partners = np.hstack([nearest_others(full, k).positions, (np.arange(n)[:, None] + shifts) % n])
    for _ in range(ROUNDS):
        form = np.hstack([each * np.sqrt(w) for each, w in zip(places, weights, strict=True)])
        partners = np.hstack([partners, nearest_others(form, k).positions])
        squares = _squares(full, partners)
        parts = np.array([_squares(each, partners) for each in places])  # (columns, pairs)
        floor, varies = FLOOR * squares.mean(), parts.any(axis=1)
        if not floor:
            break
        for _ in range(STEPS):
            fitted = weights @ parts + floor
            wanted, given = parts @ ((squares + floor) / fitted**2), parts @ (1 / fitted)
            weights = weights * np.divide(wanted, given, out=np.ones(len(parts)), where=varies)
    return weights


def _squares(points: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """The squared distance from each row to each of its partners, as one vector."""
    return np.concatenate([np.square(points[each] - points).sum(axis=1) for each in partners.T])
