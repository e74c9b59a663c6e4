"""Reading each column's own curve or table of distances from an embedding."""

import numpy as np

from simlab.datasets.encoders import Category, Date, Encoder, Number, OrderedCategory
from simlab.datasets.encoders.cells import SECONDS_PER_DAY
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Basis, Embedding, Identity, Linear, Spline
from simlab.embeddings.basis import CLIP
from simlab.model.portable.terms import Term

#: The pieces that a spline's smooth clipping is cut into. 200 follow it to 0.0003 of a z-score.
FINE_PIECES, COARSE_PIECES = 200, 30
QUANTILES = 25  # the knots of a network's curve
CONTEXT_CELLS, MOST_CONTEXTS = 1000, 30  # the rows in which a network's column is varied
FIRST_DAY, LAST_DAY = -350_000, 2_500_000  # since 1970: years that have four digits


def blocks_of(preprocessor: Preprocessor) -> list[tuple[Encoder, slice]]:
    """Each column's encoder, and where its encoded features lie. An empty column is left out."""
    blocks, start = [], 0
    for encoder in preprocessor.encoders.values():
        if width := len(encoder.names):
            blocks.append((encoder, slice(start, start + width)))
            start += width
    return blocks


def is_sum_over_columns(embedding: Embedding, preprocessor: Preprocessor) -> bool:
    """Whether the metric is a matrix or a spline that joins no two columns."""
    if isinstance(embedding, Identity):
        return True
    if not isinstance(embedding, Linear | Spline):
        return False
    # Any term that joins two columns shows in the length of a random vector.
    L = embedding.matrix
    probes = np.random.default_rng(0).normal(size=(4, len(L)))
    parts = sum(np.square(probes[:, at] @ L[at]).sum(axis=1) for _, at in blocks_of(preprocessor))
    return np.allclose(parts, np.square(probes @ L).sum(axis=1), rtol=1e-10, atol=0)


def own_terms(embedding: Embedding, preprocessor: Preprocessor, rows: np.ndarray) -> list[Term]:
    """For each column, the distance between two cases that differ in nothing else.

    ``rows`` are scaled. Under a network the distance depends on the other columns, and is a root
    mean square over the first rows.
    """
    blocks = blocks_of(preprocessor)
    pieces = FINE_PIECES if is_sum_over_columns(embedding, preprocessor) else COARSE_PIECES
    knots = [_knots(encoder, embedding, rows[:, at], at.start, pieces) for encoder, at in blocks]
    scaled = [_scaled(encoder, each) for (encoder, _), each in zip(blocks, knots, strict=True)]
    if isinstance(embedding, Spline):
        scaled = _bent(embedding, scaled)
    terms = []
    for (encoder, at), values, inputs in zip(blocks, knots, scaled, strict=True):
        if isinstance(embedding, Identity):
            points = inputs
        elif isinstance(embedding, Linear | Spline):
            points = inputs @ _compact(embedding.matrix[at])
        else:
            points = _in_context(embedding, rows, at, inputs)
        if isinstance(encoder, Category):
            places = _compact(points[:-1] - points[-1])
        elif isinstance(embedding, Linear | Spline):
            places = points if points[-1, 0] >= points[0, 0] else -points
        else:
            places = _along_path(points)
        if isinstance(encoder, Number) and (encoder.bounds or not isinstance(embedding, Linear)):
            values, places = _with_flat_ends(encoder, values, places)
        terms.append(_standardised(Term(encoder, 1.0, values, places), rows[:, at]))
    return terms


def _knots(
    encoder: Encoder, embedding: Embedding, cells: np.ndarray, feature: int, pieces: int
) -> np.ndarray:
    """The encoded values at which a column is read. ``cells`` are its scaled values in the rows."""
    if isinstance(encoder, Category):
        return np.eye(len(encoder.values))
    if isinstance(encoder, OrderedCategory):
        return np.arange(len(encoder.values), dtype=float)[:, None]
    assert isinstance(encoder, Number)
    if isinstance(embedding, Linear):
        knots = np.array(encoder.bounds or encoder.span or [0.0])
    elif isinstance(embedding, Spline):
        knots = _spline_knots(embedding.basis, feature, pieces) * encoder.scale + encoder.offset
    else:
        quantiles = np.quantile(cells, np.linspace(0, 1, QUANTILES))
        knots = quantiles * encoder.scale + encoder.offset
    if encoder.bounds:
        knots = knots.clip(*encoder.bounds)
    if isinstance(encoder, Date):
        knots = knots.clip(FIRST_DAY, LAST_DAY)
    knots = np.unique(_as_written(encoder, knots))
    if len(knots) == 1:
        knots = np.append(knots, knots + _stride(encoder))
    return knots[:, None]


def _spline_knots(basis: Basis, feature: int, pieces: int) -> np.ndarray:
    """The ends of a feature's ramps, and values that lie closest where its clipping bends most."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, pieces + 1)[1:-1]
    own = basis.owners == feature
    z_scores = np.r_[CLIP * np.tan(angles), basis.lows[own], basis.highs[own]]
    return z_scores * basis.scale[feature] + basis.centre[feature]


def _as_written(encoder: Number, knots: np.ndarray) -> np.ndarray:
    """Knots without rounding error's digits, and dates in whole seconds, as a file holds them."""
    if isinstance(encoder, Date):
        return np.round(knots * SECONDS_PER_DAY) / SECONDS_PER_DAY
    return np.array([float(f"{knot:.14g}") for knot in knots])


def _stride(encoder: Number) -> float:
    """A step that is neither lost in rounding nor absurdly long for the column."""
    if isinstance(encoder, Date):
        return 1.0
    return max(abs(end) for end in encoder.span or [0.0]) or 1.0


def _scaled(encoder: Encoder, knots: np.ndarray) -> np.ndarray:
    """The knots as the embedding takes them. Categories are followed by an unknown one."""
    if isinstance(encoder, Category):
        return np.vstack([knots, np.zeros(len(knots))])
    return (knots - encoder.offset) / encoder.scale


def _bent(spline: Spline, scaled: list[np.ndarray]) -> list[np.ndarray]:
    """Each column's values after its curves. Features bend alone, so one call serves them all."""
    longest = max(map(len, scaled))
    padded = np.hstack([np.pad(each, ((0, longest - len(each)), (0, 0))) for each in scaled])
    ends = np.cumsum([each.shape[1] for each in scaled])
    bent = np.split(spline.curves(padded), ends[:-1], axis=1)
    return [block[: len(each)] for block, each in zip(bent, scaled, strict=True)]


def _in_context(
    embedding: Embedding, rows: np.ndarray, at: slice, values: np.ndarray
) -> np.ndarray:
    """A point for each value: the embeddings of the first rows with that value, end to end."""
    contexts = rows[: int(np.clip(CONTEXT_CELLS // rows.shape[1], 2, MOST_CONTEXTS))]
    varied = np.tile(contexts, (len(values), 1))
    varied[:, at] = np.repeat(values, len(contexts), axis=0)
    return embedding(varied).reshape(len(values), -1) / np.sqrt(len(contexts))


def _compact(vectors: np.ndarray) -> np.ndarray:
    """Vectors with the same lengths and angles, in no more dimensions than there are vectors."""
    return np.linalg.qr(vectors.T).R.T


def _along_path(points: np.ndarray) -> np.ndarray:
    """The length of the path through the points up to each, which keeps small distances."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return np.r_[0, steps.cumsum()][:, None]


def _with_flat_ends(
    encoder: Number, knots: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The curve with a level piece at each end, so that it stays level when it is extended."""
    outer = _as_written(encoder, knots[[0, -1], 0] + np.array([-1, 1]) * _stride(encoder))
    return np.vstack([outer[:1], knots, outer[1:]]), np.pad(places, ((1, 1), (0, 0)), mode="edge")


def _standardised(term: Term, cells: np.ndarray) -> Term:
    """The same term, with places that spread the rows as much as the scaled column does.

    The weight is then 1 for a column that counts as it does in the Euclidean distance.
    """
    encoder = term.encoder
    spread = term.locate(cells * encoder.scale + encoder.offset).var(axis=0).sum()
    if np.ptp(cells, axis=0).any() and spread > 1e-12 * term.places.var(axis=0).sum():
        weight = spread / cells.var(axis=0).sum()
        return Term(encoder, weight, term.knots, term.places / np.sqrt(weight))
    # The rows say nothing of the column's spread, so its weight says only whether it counts.
    return Term(encoder, float(term.places.any()), term.knots, term.places)
