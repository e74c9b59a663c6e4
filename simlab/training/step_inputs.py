"""All that an epoch's steps need besides the weights, prepared for many steps at once.

Every step of an epoch has one shape. A fold with fewer rows is padded with rows whose share of the
loss is 0, and one that has run out of steps takes steps whose rates are 0.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from simlab.objectives.kernels.gpu import TorchDevice
from simlab.training.dropout import DropoutMasks
from simlab.training.fold import Course, Fold
from simlab.training.stacked_embeddings import StackedEmbedding


class StepInputs:
    """Holds the folds' training rows on the device."""

    def __init__(
        self, folds: Sequence[Fold], embedding: StackedEmbedding, device: TorchDevice, at_once: int
    ) -> None:
        self._embedding, self._device, self.at_once = embedding, device, at_once
        length = max(len(fold.rows) for fold in folds) + 1  # the last is the padding, row −1
        self._rows = device.stack([fold.rows for fold in folds], 0, length)
        self._targets = device.stack([fold.targets for fold in folds], 0, length)
        self._groups = None
        if len(folds) > 1 or folds[0].groups is not None:
            groups = [np.arange(len(f.rows)) if f.groups is None else f.groups for f in folds]
            self._groups = device.stack(groups, -1, length)
        self._folds = device.put(np.arange(len(folds))[:, None])
        self._references = [len(fold.fixed) + fold.moving for fold in folds]

    def of(self, courses: Sequence[Course]) -> Iterator[dict[str, Tensor]]:
        """The inputs of some steps at a time, each with a first axis of steps and then F."""
        device, has_references = self._device, any(self._references)
        rows = device.stack([course.rows for course in courses], -1).transpose(0, 1)
        shares = device.stack([_shares(course.counts) for course in courses]).transpose(0, 1)
        rates = device.stack([course.rates for course in courses]).transpose(0, 1)
        masks = None
        if courses[0].dropout is not None:
            masks = DropoutMasks(courses, self._references, self._embedding, device)
        for start in range(0, len(rows), self.at_once):
            steps = slice(start, start + self.at_once)
            places = self._folds, rows[steps].contiguous()
            inputs = {
                "values": self._embedding.inputs(self._rows[places]),
                "targets": self._targets[places],
                "shares": shares[steps].contiguous(),
                "rates": rates[steps].contiguous(),
            }
            if self._groups is not None and not has_references:
                inputs["groups"] = self._groups[places]
            if masks is not None:
                mask = masks.of(rows[steps])
                if self._embedding.drops_inputs and not has_references:
                    inputs["values"] = mask.mul_(inputs["values"])
                else:
                    inputs["mask"] = mask
            yield inputs


def _shares(counts: np.ndarray) -> np.ndarray:
    """Each row's factor in its step's mean loss, (steps, b)."""
    return (np.arange(counts.max()) < counts[:, None]) / counts[:, None]
