"""An epoch's dropout masks, drawn for many steps at once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Generator, Tensor

from simlab.objectives.kernels.gpu import TorchDevice
from simlab.training.fold import Course
from simlab.training.stacked_embeddings import StackedEmbedding


class DropoutMasks:
    """Each fold has its own generator, so its draws do not depend on the others in its batch.

    ``references`` says how many points each fold embeds in a step, after its rows.
    """

    def __init__(
        self,
        courses: Sequence[Course],
        references: Sequence[int],
        embedding: StackedEmbedding,
        device: TorchDevice,
    ) -> None:
        self._embedding, self._steps_done = embedding, 0
        self._generators, self._shapes, rates, columns = [], [], [], []
        for fold, course in enumerate(courses):
            assert course.dropout is not None
            (steps, rows), (seed, own) = course.rows.shape, course.dropout
            self._generators.append(Generator(device.place).manual_seed(seed))
            self._shapes.append((steps, rows + references[fold], len(own)))
            columns.append(embedding.dropout_columns(fold, len(own)))
            rates.append(own[columns[-1]])
        self._rates = device.stack(rates)[:, None]
        self._is_reference = None
        if any(references):
            self._is_reference = device.stack([np.ones(m) for m in references], at_end=True) > 0
        self._columns = None
        if any(not np.array_equal(own, np.arange(len(own))) for own in columns):
            self._columns = device.stack(columns)

    def of(self, rows: Tensor) -> Tensor:
        """The masks of the next steps, whose rows are (steps, F, n). Padding repeats some draws."""
        steps, is_real = len(rows), rows >= 0
        if self._is_reference is not None:
            is_real = torch.cat([is_real, self._is_reference.expand(steps, -1, -1)], dim=-1)
        places = is_real.transpose(0, 1).flatten(1).cumsum(1).sub_(1).clamp_(min=0)
        draws = [self._draws(fold, own, steps) for fold, own in enumerate(places)]
        self._steps_done += steps
        return self._embedding.mask(torch.stack(draws, dim=1).ge_(self._rates))

    def _draws(self, fold: int, places: Tensor, steps: int) -> Tensor:
        own_steps, points, width = self._shapes[fold]
        left, generator = own_steps - self._steps_done, self._generators[fold]
        shape = max(min(steps, left), 1) * points, width
        draws = torch.rand(
            shape, generator=generator, dtype=self._rates.dtype, device=places.device
        )
        if left < steps:  # the steps past its last change nothing, whatever their masks
            places = places.clamp(max=len(draws) - 1)
        if self._columns is not None:
            draws = draws.index_select(1, self._columns[fold])
        return draws.index_select(0, places).unflatten(0, (steps, -1))
