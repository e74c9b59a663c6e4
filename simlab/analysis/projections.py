"""Two-dimensional views of scaled rows. Each is fitted on the rows given, and can place others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes
from sklearn.utils.extmath import randomized_svd

from simlab.datasets.neighbours import nearest
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding, Linear

TSNE_NEIGHBOURS = 5
EXACT_UP_TO = 200  # rows and features; past both, a randomised SVD is close enough for a picture


@dataclass(frozen=True, eq=False)
class Projection:
    """A map from scaled points, (n, d), to the plane, (n, 2), with the names of its axes.

    ``matrix``, (d, 2), is its slope if it is linear.
    """

    place: Callable[[np.ndarray], np.ndarray]
    axes: tuple[str, str]
    matrix: np.ndarray | None = None

    @classmethod
    def linear(cls, centre: np.ndarray, W: np.ndarray, axes: tuple[str, str]) -> "Projection":
        return cls(lambda points: (points - centre) @ W, axes, W)


def pca(X: np.ndarray) -> Projection:
    """The two directions of greatest variance."""
    centre = X.mean(axis=0)
    W, shares = _principal(X - centre)
    first, second = (f"PC {i + 1} ({shares[i]:.0%} of variance)" for i in range(2))
    return Projection.linear(centre, W, (first, second))


def learned(X: np.ndarray, embedding: Embedding) -> Projection:
    """The plane of greatest variance in the learned space.

    It is turned to lie as the rows' own PCA does, so that only what was learned differs.
    """
    centre = X.mean(axis=0)
    rows = embedding.offsets(X, centre)
    middle = rows.mean(axis=0)
    directions, shares = _principal(rows - middle)
    directions = (
        directions @ orthogonal_procrustes((rows - middle) @ directions, pca(X).place(X))[0]
    )
    axes = f"The metric's main directions ({shares.sum():.0%} of variance)", ""
    if isinstance(embedding, Linear):
        return Projection.linear(centre, embedding.matrix @ directions, axes)
    return Projection(
        lambda points: (embedding.offsets(points, centre) - middle) @ directions, axes
    )


def lda(X: np.ndarray, codes: np.ndarray) -> Projection:
    """The directions that best separate the classes. Unlabelled rows have the code −1.

    Two classes give one such direction. The second axis then shows the most variance left over.
    """
    centre = X.mean(axis=0)
    rows, codes = X[codes >= 0], np.unique(codes[codes >= 0], return_inverse=True)[1]
    means = np.array([rows[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    within = rows - means[codes]
    scatter = within.T @ within / len(rows)
    # A small ridge keeps constant, repeated and too many features from making the scatter singular.
    variance = X.var(axis=0)
    scatter += np.diag(np.where(variance > 0, 1e-3 * variance, 1.0))
    values, vectors = np.linalg.eigh(scatter)
    whiten = vectors / np.sqrt(np.maximum(values, values.max() * 1e-15))
    weighted = (means - rows.mean(axis=0)) * np.sqrt(np.bincount(codes))[:, None]
    W = whiten @ _principal(weighted @ whiten)[0]
    second = "Discriminant 2"
    if len(means) == 2:
        along = (X - centre) @ W[:, 0]
        remove = np.eye(len(W)) - np.outer(W[:, 0], along @ (X - centre)) / (along @ along or 1)
        W[:, 1] = remove @ _principal((X - centre) @ remove)[0][:, 0]
        second = "Greatest remaining variance"
    return Projection.linear(centre, W, ("Discriminant 1", second))


def two_features(preprocessor: Preprocessor, x: str, y: str) -> Projection:
    """Two encoded features, in the user's units."""
    columns = [preprocessor.names.index(name) for name in (x, y)]
    scale, offset = preprocessor.scale[columns], preprocessor.offset[columns]
    W = np.zeros((len(preprocessor.scale), 2))
    W[columns, [0, 1]] = scale
    return Projection(lambda points: points[:, columns] * scale + offset, (x, y), W)


def tsne(X: np.ndarray, seed: int) -> Projection:
    """t-SNE. It has no formula for a new point, which goes among its five nearest rows instead.

    Their positions are averaged with weights of 1 / distance², so a row lands on itself.
    """
    from sklearn.manifold import TSNE

    rows = np.unique(X, axis=0)
    if len(rows) < 5:
        raise ValueError("t-SNE needs five distinct rows or more. Choose another projection.")
    layout = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3),
        init="pca" if rows.shape[1] > 1 else "random",
        max_iter=600,
        random_state=seed,
    ).fit_transform(rows)

    def place(points: np.ndarray) -> np.ndarray:
        distances, positions = nearest(rows, points, TSNE_NEIGHBOURS)
        weights = 1 / (distances**2 + 1e-200)
        return np.einsum(
            "nk,nkc->nc", weights / weights.sum(axis=1, keepdims=True), layout[positions]
        )

    return Projection(place, ("t-SNE 1", "t-SNE 2"))


def _principal(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two leading directions, (d, 2), and their shares of variance. A missing one is zero."""
    if min(centred.shape) > EXACT_UP_TO:
        _, values, top = randomized_svd(centred, 2, n_iter=7, random_state=0)
    else:
        _, values, top = np.linalg.svd(centred, full_matrices=False)
    top = top[:2].T
    # A fixed sign keeps the picture from flipping between similar inputs.
    top = top * np.sign(top[np.abs(top).argmax(axis=0), range(top.shape[1])])
    shares = values[:2] ** 2 / (np.sum(centred**2) or 1)
    missing = 2 - top.shape[1]
    return np.pad(top, ((0, 0), (0, missing))), np.pad(shares, (0, missing))
