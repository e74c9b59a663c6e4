"""A study: what the app's pages change, and what a few lines of Python can change as well."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simlab import archive
from simlab.advice.advisor import Advice
from simlab.advice.preview import Preview
from simlab.background.estimates import training_bytes, training_seconds
from simlab.background.jobs import ComparisonJob, Job, ReproductionJob
from simlab.background.run import Run
from simlab.datasets.reading import TableError
from simlab.datasets.reading.formats.source import load, source_name
from simlab.datasets.splits import Split
from simlab.datasets.table import Table
from simlab.experiments.entrants import DEFAULT_LEARNERS
from simlab.experiments.papers import Reproduction
from simlab.inputs import edits, reference_files
from simlab.inputs.filters import find_rows
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import ComparisonSettings, Setup, Training, Upload
from simlab.inputs.suiting import with_suited_training
from simlab.learners.checks import SimlabWarning
from simlab.objectives.kernels import check_device
from simlab.references import Recipe
from simlab.reports.exports import export_bytes
from simlab.reports.notebook import study_notebook
from simlab.study import saving
from simlab.study.judging import JudgingMixin
from simlab.study.labelling import Labelling
from simlab.study.smaller_set import SmallerSetMixin
from simlab.study.tables.choices import Read
from simlab.study.tables.earlier import KnownTable
from simlab.study.tables.summary import Carryover


class Study(JudgingMixin, Labelling, SmallerSetMixin):
    """A table with its split, reference set, judgements, training settings and runs.

    A change that fails raises a `ValueError` and leaves the study as it was.

    Parameters
    ----------
    table : Table
    **setup
        As for `configure`.

    Examples
    --------
    >>> from simlab import load_dataset
    >>> study = Study(load_dataset("wine"), seed=1)
    >>> study.generate("medoids", per_class=2)
    >>> run = study.train(epochs=20).wait()
    >>> run.status, run.evaluation.accuracy > 0.9
    ('finished', True)
    """

    def __init__(self, table: Table, **setup: Any) -> None:
        _check_table(table)
        self._begin(Inputs.of(Prepared.of(table, Setup(**setup), [])))

    def _begin(self, inputs: Inputs) -> None:
        super()._begin(inputs)
        #: Scores, influence, suggestions and the history of the reference set.
        self.advice = Advice(self)
        #: Works out that advice in the background.
        self.preview = Preview(self.advice)

    def __repr__(self) -> str:
        return f"<Study of {self.table.name}: {self.references.title}, {len(self.runs)} runs>"

    @property
    def table(self) -> Table:
        return self.inputs.data.table

    @property
    def split(self) -> Split:
        return self.inputs.data.split

    @property
    def references(self) -> ReferenceSet:
        return self.inputs.references

    @property
    def upload(self) -> Upload | None:
        """The latest file."""
        return self.sources.upload

    @property
    def upload_in_use(self) -> bool:
        """Whether that file gave the table."""
        return self.sources.upload_in_use

    @property
    def read_options(self) -> dict[str, Any]:
        """The overrides that it was read with."""
        return self.sources.read_options

    @property
    def carryover(self) -> Carryover:
        """What followed into the table in use, and what did not."""
        return self.sources.carryover

    # The data

    def set_table(
        self, table: Table, upload: Upload | None = None, read_options: dict[str, Any] | None = None
    ) -> list[str]:
        """Work on another table, and return notes on the work that did not follow.

        Runs are kept. Picks, ideal cases, corrected labels, answers and weights follow into any
        version of their table. Those that cannot are set aside, and return with a table that they
        fit. `carryover` then says what followed and what did not.
        """
        _check_table(table)
        return self._switch(upload, Read(table, read_options or {}, Carryover()))

    def open_file(self, source: Any, name: str | None = None, **options: Any) -> list[str]:
        """`set_table` for a file, with the arguments of `read_table`.

        A version of a file that the study has read is read with the same roles and choices.
        """
        upload = Upload(source_name(source, name), load(source))
        with self.lock:
            self.sources = self.sources.with_idle_upload(self.inputs.data)
        upload, read = self.sources.read(self.inputs.data, upload, options)
        try:
            return self._switch(upload, read)
        except ValueError as error:  # another reading of the file may do
            raise TableError(str(error), reading=read.table.reading) from error

    @property
    def earlier_files(self) -> list[KnownTable]:
        """The other files that the study has read and still keeps, latest first."""
        return self.sources.earlier_files(self.inputs.data)

    def go_back(self, to: KnownTable | None = None) -> list[str]:
        """Return to the previous file, or to another of `earlier_files`, as it was read then."""
        if to is None:
            if not self.earlier_files:
                raise ValueError("The study has no earlier file to go back to.")
            to = self.earlier_files[0]
        return self.set_table(to.table, to.upload, to.options)

    def dismiss_carryover(self) -> None:
        with self._changing():
            self.sources = replace(self.sources, carryover=Carryover())

    def _switch(self, upload: Upload | None, read: Read) -> list[str]:
        with self._changing():
            inputs, self.sources, self.records = self.sources.switch(
                self.inputs, self.records, upload, read
            )
            inputs, notes = with_suited_training(inputs)
            self._note_left_behind(notes)
            self.replace_inputs(inputs)
            return list(self.carryover.left_behind)

    def configure(self, **setup: Any) -> None:
        """Change ``scaling``, ``seed``, the ``validation`` and ``test`` shares, or how to split.

        ``group`` names a column, such as the patient, whose equal values stay on one side of every
        split, and which is not learned from. By ``time``, the latest rows are the ones held out.
        Picked rows stay training rows, and a generated set is generated again.
        """
        with self._changing():
            self.replace_inputs(edits.configured(self.inputs, setup))

    def relabel(self, labels: Mapping[int, Any]) -> None:
        """Give training rows, by position, another class or number. None restores a row's own.

        The table as it was read is kept, and held-out rows' labels cannot be changed. A generated
        set is generated again, unless it holds one of these rows: it then counts as picked.

        In a table with no outcome, the first label decides the kind: a ``float`` such as 25000.0
        starts a numeric outcome, and text or an ``int`` names a class.
        """
        with self._changing():
            self._relabel(labels)

    @property
    def corrections(self) -> dict[int, Any]:
        """The labels that `relabel` has changed, by position."""
        return dict(self.inputs.data.corrections)

    def find(
        self,
        text: str = "",
        *,
        classes: Iterable[Any] = (),
        between: Mapping[str, tuple[float | None, float | None]] | None = None,
        outcome: tuple[Any, Any] | None = None,
    ) -> np.ndarray:
        """The positions of the training rows that pass every filter.

        ``text`` is part of an id or of a text feature, in any case; rows of exactly that name come
        first. None among the ``classes`` means unlabelled. ``between`` gives features' limits,
        and ``outcome`` those of a number or of grades. A limit of None is no limit.
        """
        return find_rows(self.inputs.data, text, classes, between, outcome)

    # The reference set

    def pick(self, rows: Iterable[int]) -> None:
        """Add labelled training rows, by their positions in the table."""
        with self._changing():
            self._set_references(edits.with_picks(self.inputs, rows))

    def pickable(self, rows: Any) -> np.ndarray:
        """Which of these positions are training rows, with a label unless they are landmarks."""
        return edits.pickable(self.inputs, rows)

    def unpick(self, ids: Iterable[int]) -> None:
        """Remove rows, by position, and generated points, by their ids −1, −2, …"""
        with self._changing():
            self._set_references(self.references.without(ids))

    def add_case(self, values: Any, label: Any) -> int:
        """Add an ideal case, given in the user's units, and return its id.

        A feature that a mapping leaves out, or that is missing, takes the class's mean. For a
        number, that is the mean of the training rows in the same band of its range.
        """
        with self._changing():
            case, label = reference_files.ideal_case(self.inputs.data, values, label)
            self._set_references(self.references.with_point(case, label))
            point = self.references.ids[-1]
        self._warn_if_far(case)
        return point

    def change_case(self, point: int, values: Any, label: Any = None) -> None:
        """Give some features of an ideal case new values, and perhaps another outcome.

        A generated point becomes an ideal case.
        """
        with self._changing():
            references, case = edits.with_changed_case(self.inputs, point, values, label)
            self._set_references(references)
        self._warn_if_far(case)

    def _warn_if_far(self, case: pd.DataFrame) -> None:
        for sentence in self.inputs.data.preprocessor.far_values(case):
            warnings.warn(sentence, SimlabWarning, stacklevel=3)

    def generate(
        self, method: str | None = None, *, alpha: float = 0.1, per_class: int = 3
    ) -> None:
        """Replace the set with a "gaussian", "kmeans", "medoids" or "random" one.

        The default is the Gaussian set for classes, and medoids for numbers and grades. For a
        number, ``per_class`` counts the cases in each of eight bands of its range.
        """
        with self._changing():
            data = self.inputs.data
            recipe = Recipe(data.usual_method if method is None else method, alpha, per_class)
            self._set_references(data.generate(recipe))

    def clear(self) -> None:
        """Empty the set. Training then uses the automatic one."""
        with self._changing():
            self._set_references(ReferenceSet())

    def reference_table(self) -> pd.DataFrame:
        """The reference set in the user's units, in the layout that `import_references` reads."""
        return reference_files.to_frame(self.inputs.data, self.references)

    def import_references(self, source: Any, name: str | None = None) -> list[str]:
        """Replace the set with the cases in a file, and return notes on what was found.

        A case that equals a row of the table picks that row; any other becomes an ideal case.
        """
        references, notes = reference_files.read(self.inputs.data, source, name)
        return notes + self.adopt(references)

    def adopt(self, references: ReferenceSet) -> list[str]:
        """Replace the set with one from a file or the history, which may hold held-out rows."""
        with self._changing():
            data = self.inputs.data
            if moved := len(np.setdiff1d(references.chosen_rows, data.split.train)):
                self.replace_inputs(edits.split_again_for(self.inputs, references))
                return [
                    f"{moved} of the rows were held out, so the split was made again to train on "
                    "them."
                ]
            self._set_references(data.carry_over(references, self.inputs.training.picks_landmarks))
            return []

    def picker(self, projection: str = "pca", features: tuple[str, str] | None = None) -> Any:
        """The app's picker as a Jupyter widget. Its clicks change this study."""
        from simlab.reports.jupyter_picker import Picker  # it needs anywidget

        return Picker(self, projection, features)

    # The runs

    def set_training(self, **settings: Any) -> None:
        """Set ``learner``, ``folds``, ``device``, ``labels_per_class`` or a learner's option.

        For a number or for grades, a learner's name stands for its regressor. ``scoring`` names the
        headline score. ``class_weight``, ``costs`` and ``threshold`` are as for `Model`.
        """
        with self._changing():
            self.inputs = self.inputs.with_training(**settings)

    def reset_training(self) -> None:
        """Keep the learner, and give every other training setting its default."""
        with self._changing():
            old = self.inputs.training
            training = Training(old.learner, chosen_by=old.chosen_by)
            self.inputs = replace(self.inputs, training=training)

    def suggest_learners(self) -> None:
        """Let the learner follow the work from now on, as the app does after an upload.

        It is AutoMetric for a file with no reference set, and otherwise XCoSiL. A learner that has
        been chosen, or has had an option set, stays.
        """
        with self._changing():
            if self.inputs.training.chosen_by == "nobody":
                training = replace(self.inputs.training, chosen_by="app")
                self.inputs = replace(self.inputs, training=training)

    def estimate_seconds(self) -> float:
        """Roughly how long `train` would take with the current settings, on one CPU thread."""
        return training_seconds(self.inputs)

    def estimate_bytes(self) -> int:
        """Roughly how much memory `train` would need with the current settings."""
        return training_bytes(self.inputs)

    def train(self, learner: str | None = None, *, pace: float = 0.0, **settings: Any) -> Run:
        """Apply any `set_training` settings and start a run in the background. ``wait()`` on it.

        ``pace`` is the least time, in seconds, that an epoch takes, so that the run can be watched.
        """
        with self._changing():
            if learner:
                settings["learner"] = learner
            inputs = self.inputs.with_training(**settings)
            run = self._new_run(inputs, pace)
            self.inputs = inputs
        return run.resume()

    def train_again(self, run: Run, *, pace: float = 0.0, **settings: Any) -> Run:
        """Start a run on an earlier one's table, picks and settings, but for those given here.

        The study's own table, picks and settings play no part, and are left as they are.
        """
        with self._changing():
            again = self._new_run(run.inputs.with_training(**settings), pace)
        return again.resume()

    def refit(self, run: Run, *, pace: float = 0.0) -> Run:
        """Start a run that fits another's model again on all rows, for delivery.

        It keeps that run's settings and picks, the epochs that it kept, and AutoMetric's winner.
        No rows are left to test it on, so its model carries that run's score as
        ``held_out_score_``, and takes over its intervals, threshold and unlike-anything flag.
        """
        with self._changing():
            check_device(run.inputs.training.device)
            refit = run.refitted(self.runs_started + 1)
            refit.pace = pace
            self.add_run(refit)
        return refit.resume()

    def _new_run(self, inputs: Inputs, pace: float) -> Run:
        if obstacle := inputs.obstacle():
            raise ValueError(obstacle)
        check_device(inputs.training.device)
        run = Run(self.runs_started + 1, inputs, inputs.splits())
        run.pace = pace
        self.add_run(run)
        return run

    # Comparisons and reproductions

    def compare(self, learners: Iterable[str] | None = None, **settings: Any) -> Job:
        """Start a comparison on this table, with its reference set, scaling and seed.

        It also follows the study's group, time, headline score and class weights.
        The settings are ``folds`` and, as for `simlab.compare`, ``classifiers``, ``case_bases``,
        ``label_counts``, ``reference_sizes`` and ``tune``. Read ``.wait().result``.
        """
        self.inputs.check_outcome()
        if learners is None:
            learners = DEFAULT_LEARNERS[self.table.outcome]
        contenders = ComparisonSettings(list(learners), **settings)
        return self._start(lambda number: ComparisonJob(number, self.inputs, contenders))

    def reproduce(self, paper: str, *, quick: bool = False, datasets: Iterable[str] = ()) -> Job:
        """Start `simlab.reproduce` in the background, and keep its results with this study."""
        reproduction = Reproduction(paper, quick, datasets)
        return self._start(lambda number: ReproductionJob(number, reproduction))

    def _start(self, make: Callable[[int], Job]) -> Job:
        with self._changing():
            job = make(max((job.number for job in self.jobs), default=0) + 1)
            self.add_job(job)
        return job.resume()

    # Files

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one ``.simlab`` file. docs/files.md gives the format."""
        archive.write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return saving.study_to_bytes(self)

    @staticmethod
    def load(source: archive.SavedSource) -> "Study":
        """Open a saved study from a path, bytes or a binary file."""
        study, losses = Study.load_with_losses(source)
        for loss in losses:
            warnings.warn(f"{loss} The rest of the study is open.", SimlabWarning, stacklevel=2)
        return study

    @staticmethod
    def load_with_losses(source: archive.SavedSource) -> tuple["Study", list[str]]:
        """`load`, with a sentence in place of a warning for each thing that could not be read."""
        return saving.open_study(source, Study)

    def export(self, run: Run, what: str, path: str | os.PathLike[str], fold: int = 0) -> None:
        """Write one of a run's exports, such as "predictions". docs/files.md lists them."""
        archive.write_atomically(path, export_bytes(run, what, fold))

    def notebook(self, path: str | os.PathLike[str]) -> None:
        """Write a notebook with the table and the taught metric. A run's own is an `export`."""
        archive.write_atomically(path, study_notebook(self.inputs))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the data's summary, the reference set and every run as one offline HTML page."""
        from simlab.reports.html_report import report  # it needs Plotly

        archive.write_atomically(path, report(self))


def _check_table(table: object) -> None:
    if not isinstance(table, Table):
        raise ValueError(
            f"A study needs a Table, not a {type(table).__name__}. Use load_dataset(name), "
            "read_table(path) or Table(features, labels)."
        )
