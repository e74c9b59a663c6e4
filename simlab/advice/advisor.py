"""The expert's loop: how good a study's reference set is, and what would make it better."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol

import pandas as pd

from simlab.advice.assessment import Assessment
from simlab.advice.coverage import Coverage, measure_coverage
from simlab.advice.differences import difference
from simlab.advice.influence import Influence
from simlab.advice.records import Offer, OfferKind, Record, Tried
from simlab.advice.selection import Proposal, prune, suggest
from simlab.advice.time_limit import MAX_SECONDS
from simlab.advice.trials import Trial, score_columns
from simlab.heartbeat import Heartbeat, carry_on
from simlab.inputs.inputs import Inputs
from simlab.inputs.reference_set import ReferenceSet
from simlab.model.explanation import Explanation
from simlab.model.predictions import explain_case, named_row
from simlab.phrases import name_all

Chosen = Iterable[int] | int | Proposal


class Advised(Protocol):
    """What advice needs of a study."""

    inputs: Inputs
    lock: Any

    @property
    def record(self) -> Record: ...
    def change_record(self, fingerprint: str, change: Callable[[Record], Record]) -> None: ...
    def pick(self, rows: Iterable[int]) -> None: ...
    def unpick(self, ids: Iterable[int]) -> None: ...
    def adopt(self, references: ReferenceSet) -> list[str]: ...


class Advice:
    """`Study.advice`. Each answer refits XCoSiL on training rows and scores validation rows.

    It follows the study's headline score and class weights, for classes, grades or a number.

    A case's id is its position in the table, or a negative number for a point. ``heartbeat`` is
    called often, and may raise to abandon the work. Work that is estimated, from its size, to take
    over ``max_seconds`` is refused with a `ValueError`; None lifts that limit.

    Examples
    --------
    >>> from simlab import Study, load_dataset
    >>> study = Study(load_dataset("wine"))
    >>> study.advice.accept(study.advice.suggest(per_class=2).ids)
    >>> len(study.inputs.references) <= 6, study.advice.score().accuracy > 0.9
    (True, True)
    """

    def __init__(self, study: Advised) -> None:
        self._study = study
        self._assessed: tuple[Inputs, Assessment] | None = None

    @property
    def assessment(self) -> Assessment:
        """Of the set as it is now. It is the same object until the study's inputs change."""
        with self._study.lock:
            inputs, (seen, known) = self._study.inputs, self._assessed or (None, None)
            if known is None or inputs is not seen:
                known = Assessment(inputs, known)
                self._assessed = inputs, known
            return known

    def score(self, heartbeat: Heartbeat = carry_on) -> Trial:
        """The validation score and ``loss`` of the set or, if it is empty, the automatic one.

        The set joins the `history`.
        """
        assessment = self.assessment
        trial, inputs = assessment.trial(heartbeat), assessment.inputs
        if len(inputs.references):
            scores = _saved(trial.accuracy), trial.loss, trial.rows, trial.scoring
            entry = inputs.references, assessment.conditions, *scores, _saved(trial.value)
            self._note(lambda record: record.having_tried(*entry), inputs)
        return trial

    def trivial(self) -> float:
        """The headline score of always answering the commonest class, mean or median grade."""
        return self.assessment.trivial

    def coverage(self) -> Coverage:
        """Where the set's cases lie along the range of a number, or among the grades."""
        return measure_coverage(self._study.inputs)

    def baselines(
        self, heartbeat: Heartbeat = carry_on, *, max_seconds: float | None = MAX_SECONDS
    ) -> pd.DataFrame:
        """The scores of generated points, of medoid and random sets of this size, and of k-NN."""
        return self.assessment.baselines(heartbeat, max_seconds)

    def influence(
        self, heartbeat: Heartbeat = carry_on, *, max_seconds: float | None = MAX_SECONDS
    ) -> Influence:
        """How the validation loss changes without each case, and which cases are ``flagged``."""
        return self.assessment.influence(heartbeat, max_seconds)

    def mislabelled(
        self, heartbeat: Heartbeat = carry_on, *, max_seconds: float | None = MAX_SECONDS
    ) -> pd.DataFrame:
        """The training rows, picked or not, that look like another class, grade or number."""
        return self.assessment.mislabelled(heartbeat, max_seconds)

    def explain(self, row: int, heartbeat: Heartbeat = carry_on) -> Explanation:
        """Why the set, with the metric that it leads to, gives a row its prediction."""
        assessment = self.assessment
        data = assessment.inputs.data
        case = named_row(data.table, row)
        return explain_case(assessment.model(heartbeat), data.table, data.split.train, case)

    # Offers

    def suggest(
        self,
        per_class: int = 3,
        heartbeat: Heartbeat = carry_on,
        *,
        max_seconds: float | None = MAX_SECONDS,
    ) -> Proposal:
        """Offer the rows that would help most, at most ``per_class`` more in a class or band."""
        assessment = self.assessment
        bench, picks = assessment.bench, assessment.picks(automatic=False)
        declined = bench.rows.ids.intersection(self._study.record.declined.get("suggest", []))
        proposal = suggest(
            bench, picks, per_class, declined=declined, heartbeat=heartbeat, max_seconds=max_seconds
        )
        return self._offer("suggest", proposal, assessment)

    def prune(
        self, heartbeat: Heartbeat = carry_on, *, max_seconds: float | None = MAX_SECONDS
    ) -> Proposal:
        """Offer to remove cases, down to the smallest set found that keeps the score."""
        assessment = self.assessment
        if not len(assessment.inputs.references):
            raise ValueError("The reference set is empty, so there is nothing to prune.")
        picks = assessment.picks()
        declined = picks.ids.intersection(self._study.record.declined.get("prune", []))
        proposal = prune(
            assessment.bench, picks, declined=declined, heartbeat=heartbeat, max_seconds=max_seconds
        )
        return self._offer("prune", proposal, assessment)

    @property
    def offer(self) -> Offer | None:
        """What is left of the latest offer. Any other change to the set or the data ends it."""
        offer = self._study.record.offer
        if offer and offer.conditions == self.assessment.conditions:
            return offer if offer.references.same_as(self._study.inputs.references) else None
        return None

    @property
    def marks(self) -> dict[str, list[int]]:
        """The cases that the advice so far points at, by the name of their mark."""
        offer, influence = self.offer, self.assessment.found.get("influence")
        found = {"flagged": influence.flagged.index.tolist()} if influence else {}
        return found | ({offer.kind: offer.ids} if offer else {})

    def accept(self, ids: Chosen) -> None:
        """Make some of the offered changes, as one step that can be undone."""
        study, (offer, ids) = self._study, self._offered(ids)
        (study.pick if offer.kind == "suggest" else study.unpick)(ids)
        rest = [i for i in offer.ids if i not in ids]
        offer = replace(offer, ids=rest, references=study.inputs.references)
        self._note(lambda record: replace(record, offer=offer))

    def decline(self, ids: Chosen) -> None:
        """Turn some of the offered changes down. They are not offered again."""
        offer, ids = self._offered(ids)
        rest = replace(offer, ids=[i for i in offer.ids if i not in ids])
        declined = self._study.record.declined
        declined = declined | {offer.kind: [*declined.get(offer.kind, []), *ids]}
        self._note(lambda record: replace(record, offer=rest, declined=declined))

    def forget_declined(self) -> None:
        """Let declined cases be offered again."""
        self._note(lambda record: replace(record, declined={}))

    # The history

    def history(self) -> pd.DataFrame:
        """The sets scored on this table, by number, latest first, and how each differs from now.

        ``more`` counts the cases that only that set has, and ``fewer`` those that only the current
        one has. An ideal case with other values is in both counts, and in ``moved``.
        ``comparable`` is false for a score from another split, scaling, labelling or setting.
        A headline score other than accuracy has a column under its name, which is empty for the
        sets that were scored by another.
        """
        assessment = self.assessment
        now, conditions = assessment.inputs.references, assessment.conditions
        kind, scoring = assessment.inputs.data.table.outcome, assessment.headline.name

        def scores(tried: Tried) -> dict[str, Any]:
            accuracy = math.nan if tried.accuracy is None else tried.accuracy
            value = {"accuracy": accuracy, tried.scoring: tried.headline}.get(scoring, math.nan)
            return score_columns(kind, scoring, accuracy, tried.loss, value)

        lines = {
            tried.number: {
                "set": tried.references.title,
                **scores(tried),
                "rows": tried.rows,
                **difference(tried.references, now)._asdict(),
                "current": tried.conditions == conditions and tried.references.same_as(now),
                "comparable": tried.conditions == conditions,
            }
            for tried in reversed(self._study.record.tried)
        }
        return pd.DataFrame.from_dict(lines, "index").rename_axis("number")

    def restore(self, number: int) -> list[str]:
        """Return to a set in the `history`, with a note if the split had to be made again."""
        for tried in self._study.record.tried:
            if tried.number == number:
                return self._study.adopt(tried.references)
        raise ValueError(f"There is no set number {number!r} in the history.")

    def _offer(self, kind: OfferKind, proposal: Proposal, assessment: Assessment) -> Proposal:
        before, after = (
            [_saved(t.value), t.loss] if t else None for t in (proposal.before, proposal.after)
        )
        inputs = assessment.inputs
        offer = Offer(kind, proposal.ids, inputs.references, assessment.conditions, before, after)
        self._note(lambda record: replace(record, offer=offer), inputs)
        return proposal

    def _offered(self, ids: Chosen) -> tuple[Offer, list[int]]:
        given = ids.ids if isinstance(ids, Proposal) else ids
        offer, ids = (
            self.offer,
            [int(i) for i in (given if isinstance(given, Iterable) else [given])],
        )
        if offer is None:
            raise ValueError("Nothing is on offer for this set. Suggest or prune first.")
        if strangers := set(ids) - set(offer.ids):
            raise ValueError(f"The ids {name_all(sorted(strangers))} are not on offer.")
        return offer, ids

    def _note(self, change: Callable[[Record], Record], inputs: Inputs | None = None) -> None:
        """Change the record of the table in ``inputs``, which may no longer be the study's."""
        self._study.change_record((inputs or self._study.inputs).data.source.fingerprint, change)


def _saved(score: float) -> float | None:
    return None if math.isnan(score) else score
