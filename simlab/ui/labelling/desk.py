"""One visitor's labelling: the row on screen, and what each press does."""

import re
from dataclasses import dataclass, field
from typing import Any

from simlab.datasets.number_labels import outcome_text
from simlab.study.study import Study

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


@dataclass
class Desk:
    """What the page remembers of one study and table. The labels and skips are the study's.

    Attributes
    ----------
    labels_at_skip : dict
        For each row that was skipped here, how many labels had been given by then.
    revisited : int or None
        A labelled row that the user has asked to label again.
    news, refused : str, bool
        What the last press did, or why it did nothing.
    """

    study: Study
    table: str  # the fingerprint of the table as it was read
    labels_at_skip: dict[int, int] = field(default_factory=dict)
    revisited: int | None = None
    news: str = ""
    refused: bool = False
    _proposal: tuple[Any, int | None] = (None, None)

    @property
    def row(self) -> int | None:
        """The row to show, or None if every row is labelled or skipped."""
        if self.revisited in self.study.given_labels:
            return self.revisited
        inputs = self.study.inputs
        basis = inputs.data, inputs.judging
        if self._proposal[0] != basis:
            rows = self.study.propose()
            self._proposal = basis, int(rows[0]) if len(rows) else None
        return self._proposal[1]

    @property
    def latest(self) -> int | None:
        """The row that was last labelled or skipped, which is the one that Undo takes back."""
        given = list(self.study.given_labels)
        skipped_since = [
            row for row in self.study.skipped_rows if self.labels_at_skip.get(row, 0) >= len(given)
        ]
        return next(reversed(given + skipped_since), None)

    def apply(self, press: dict[str, Any]) -> None:
        """Carry out a press from card.js, or put the reason why not in the `news`."""
        try:
            self.news, self.refused = self._apply(press), False
        except ValueError as error:
            self.news, self.refused = str(error), True

    def _apply(self, press: dict[str, Any]) -> str:
        if press["table"] != self.table:
            raise ValueError("The table was changed in another tab, so that press did nothing.")
        action, row = press["action"], int(press["row"])
        name = self.study.table.case_names[row]
        if action == "undo":
            return self._undo(row, name)
        revisited = row == self.revisited
        if self.study.inputs.data.known[row] and not revisited:
            raise ValueError(f"{name} was labelled in another tab, so that press did nothing.")
        if action == "skip":
            self.revisited = None
            if revisited:
                return f"Kept the label of {name}."
            self.study.skip_rows([row])
            self.labels_at_skip[row] = len(self.study.given_labels)
            return f"Skipped {name}."
        self.study.relabel({row: self._label(action, press["text"])})
        self.revisited = None
        return f"Labelled {name} as {outcome_text(self.study.corrections[row])}."

    def _undo(self, row: int, name: str) -> str:
        self.revisited = None
        if row in self.study.skipped_rows:
            self.study.unskip_rows([row])
            return f"Took back the skip of {name}."
        self.study.relabel({row: None})
        return f"Took back the label of {name}."

    def _label(self, action: str, text: str) -> Any:
        if action != "number":
            return {str(label): label for label in self.study.table.classes}.get(text, text)
        if not _NUMBER.fullmatch(text.strip().replace("−", "-")):
            raise ValueError(
                f"{text!r} is not a plain number. Write it like 1234.5, with a decimal point and "
                "no unit or thousands separator."
            )
        return float(text.replace("−", "-"))
