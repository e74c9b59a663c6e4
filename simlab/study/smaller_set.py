"""Taking up the offer of a smaller reference set, and taking that back."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from simlab.background import estimates
from simlab.inputs.inputs import Inputs
from simlab.study.state import StudyState


class SmallerSetMixin(StudyState):
    """The part of `Study` that shortens a run whose time is mostly due to its reference set."""

    def _begin(self, inputs: Inputs) -> None:
        super()._begin(inputs)
        # The inputs on the undo stack from which a switch was made, and the learner that it set.
        self._switches: WeakKeyDictionary[Inputs, str] = WeakKeyDictionary()

    def smaller_set(self) -> estimates.SmallerSet | None:
        """An offer with both estimates, if most of a noticeable time is due to the set's size."""
        return estimates.smaller_set(self.inputs)

    def use_smaller_set(self) -> None:
        """Take up the offer of `smaller_set`. Picked rows and ideal cases stay in the set.

        CCoSiL gives way to XCoSiL, with the same options. `undo` takes back both changes.
        """
        with self._changing():
            before, offer = self.inputs, self.smaller_set()
            if offer is None:
                raise ValueError("A smaller reference set would not save much time here.")
            after = before
            if offer.learner != before.training.learner:
                after = after.with_training(learner=offer.learner)
            if offer.recipe:
                small = before.data.generate(offer.recipe)
                # A pick that is also a medoid must stay a pick, or a new split would drop it.
                generated = small.generated - set(before.references.chosen_rows)
                references = replace(small, generated=generated).joined(before.references)
                after = replace(after, references=references)
            self._undo.append(before)
            self._switches[before] = offer.learner
            self.inputs = after

    @property
    def can_undo_smaller_set(self) -> bool:
        """Whether `undo` would take back `use_smaller_set`, with no other learner chosen since."""
        with self.lock:
            learner = self.inputs.training.learner
            return self.can_undo and self._switches.get(self._undo[-1]) == learner

    def undo(self) -> None:
        """Take back the last change to the reference set or to a label, or `use_smaller_set`."""
        with self.lock:
            before = self._undo[-1].training if self.can_undo_smaller_set else None
        super().undo()
        if before and before.learner != self.inputs.training.learner:
            with self._changing():
                self.inputs = self.inputs.with_training(learner=before.learner)
