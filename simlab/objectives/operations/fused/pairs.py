"""Distances and their chain rule, from differences, so that no digits cancel."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from simlab.objectives.operations.fused.launching import kernel, launch

POINTS, AXES, OTHERS = tl.constexpr(8), tl.constexpr(8), tl.constexpr(64)  # in a tile


@kernel
def _distances(points: tl.tensor, D: tl.tensor, p: int, n: int, b: int, m: int) -> None:
    tiles = tl.cdiv(b, POINTS)
    head = (tl.program_id(0) // tiles).to(tl.int64)
    rows = tl.program_id(0) % tiles * POINTS + tl.arange(0, POINTS)[:, None, None]
    cases = tl.program_id(1) * OTHERS + tl.arange(0, OTHERS)[None, None, :]
    total = tl.zeros((POINTS, AXES, OTHERS), D.dtype.element_ty)
    start = 0
    while start < p:
        axes = start + tl.arange(0, AXES)[None, :, None]
        line = points + (head * p + axes) * n
        own = tl.load(line + rows, (axes < p) & (rows < b), 0.0)
        other = tl.load(line + n - m + cases, (axes < p) & (cases < m), 0.0)
        total += (own - other) * (own - other)
        start += AXES
    sums = tl.sum(total, 1, keep_dims=True)
    tl.store(D + (head * b + rows) * m + cases, sums, (rows < b) & (cases < m))


@triton.jit
def _pulls(
    own: tl.tensor,
    line: tl.tensor,
    has_axis: tl.tensor,
    slopes: tl.tensor,
    takes_part: tl.tensor,
    step: int,
    count: int,
) -> tl.tensor:
    """Σ_j G_j (z − z_j) over ``count`` others along the line, whose slopes are ``step`` apart."""
    total = tl.zeros((POINTS, AXES, OTHERS), own.dtype)
    start = 0
    while start < count:
        others = start + tl.arange(0, OTHERS)[None, None, :]
        slope = tl.load(slopes + others.to(tl.int64) * step, takes_part & (others < count), 0.0)
        total += slope * (own - tl.load(line + others, has_axis & (others < count), 0.0))
        start += OTHERS
    return tl.sum(total, 2, keep_dims=True)


@kernel
def _chain(
    points: tl.tensor, slopes: tl.tensor, gradient: tl.tensor, p: int, n: int, b: int, m: int
) -> None:
    tiles = tl.cdiv(n, POINTS)
    head = (tl.program_id(0) // tiles).to(tl.int64)
    first = tl.program_id(0) % tiles * POINTS
    places = first + tl.arange(0, POINTS)[:, None, None]
    axes = tl.program_id(1) * AXES + tl.arange(0, AXES)[None, :, None]
    line, has_axis, cases = (head * p + axes) * n, axes < p, places - (n - m)
    own = tl.load(points + line + places, has_axis & (places < n), 0.0)

    total = tl.zeros((POINTS, AXES, 1), own.dtype)
    if first < b:
        as_rows = slopes + (head * b + places) * m
        total += _pulls(own, points + line + n - m, has_axis, as_rows, places < b, 1, m)
    if first + POINTS > n - m:
        as_cases, is_case = slopes + head * b * m + cases, (cases >= 0) & (cases < m)
        total += _pulls(own, points + line, has_axis, as_cases, is_case, m, b)
    tl.store(gradient + line + places, 2 * total, has_axis & (places < n))


def distances(points: Tensor, b: int, m: int) -> Tensor:
    folds, heads, p, n = points.shape
    D = points.new_empty(folds, heads, b, m)
    grid = folds * heads * triton.cdiv(b, POINTS.value), triton.cdiv(m, OTHERS.value)
    launch(_distances, grid, points, D, p, n, b, m)
    return D


def chain(points: Tensor, slopes: Tensor) -> Tensor:
    folds, heads, p, n = points.shape
    gradient = torch.empty_like(points, memory_format=torch.contiguous_format)
    grid = folds * heads * triton.cdiv(n, POINTS.value), triton.cdiv(p, AXES.value)
    launch(_chain, grid, points, slopes, gradient, p, n, *slopes.shape[2:])
    return gradient
