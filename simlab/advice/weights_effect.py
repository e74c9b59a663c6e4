"""What the column weights, or the answers, cost or gain. Test rows have no place here."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from simlab.background.estimates import training_seconds
from simlab.datasets.sampling import stratified
from simlab.datasets.scores import SCORES, Score
from simlab.datasets.splits import Split
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.folds import FoldRunner, evaluate
from simlab.experiments.uncertainty import LEVEL, TIE, p_value
from simlab.heartbeat import Heartbeat, beating, carry_on
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging_score import hits
from simlab.phrases import count, duration

Taught = Literal["weights", "answers"]

STAND_IN = "triplets"
STAND_IN_TITLE = "k-NN under the taught weights"
MOST_SECONDS = 10  # for both fits, by their estimate; a slower learner gets the stand-in
MOST_ROWS = 5000  # validation rows that are scored
#: What sentences call each thing that can be measured.
SUBJECTS: dict[Taught, str] = {"weights": "weights", "answers": "judgements"}
AGREEMENT = replace(SCORES["accuracy"], title="agreement")


@dataclass(frozen=True)
class Effect:
    """The same learner's score on the same rows, with and without the weights or the answers.

    Attributes
    ----------
    of : {"weights", "answers"}
    score : Score
        The study's headline score or, with no outcome, the agreement with the answers.
    value, value_without : float
    standard_error : float
        That of the paired `gain`. The rows of one group count together.
    p_value : float
        How often chance alone would give so large a difference.
    rows : int
        How many validation rows, or answers, were scored.
    learner : str
        The title of what was fitted.
    stand_in : str
        Why that is not the study's learner; empty if it is.
    baselines : dict of str to float
        The scores, on the same rows, of methods that were taught nothing, by their titles.
    """

    of: Taught
    score: Score = field(repr=False)
    value: float
    value_without: float
    standard_error: float
    p_value: float
    rows: int
    learner: str
    stand_in: str = ""
    baselines: dict[str, float] = field(default_factory=dict)

    @property
    def gain(self) -> float:
        """How much better the score is with them. It is negative for a cost, with any score."""
        change = self.value - self.value_without
        return change if self.score.higher_is_better else -change

    @property
    def verdict(self) -> str:
        """One of "helps", "hurts", "unclear", and "same" if the two scores are equal."""
        if abs(self.gain) < TIE:
            return "same"
        if self.p_value < LEVEL:
            return "helps" if self.gain > 0 else "hurts"
        return "unclear"

    @property
    def subject(self) -> str:
        """What was measured, as the sentences call it."""
        return SUBJECTS[self.of]

    @property
    def conclusion(self) -> str:
        """The `verdict` as a sentence."""
        return {
            "helps": f"The {self.subject} help, by more than chance would explain.",
            "hurts": f"The {self.subject} hurt, by more than chance would explain.",
            "same": f"The {self.subject} make no difference to this score.",
            "unclear": (
                f"The {self.subject} may {'help' if self.gain > 0 else 'hurt'}, but the difference "
                "could be chance."
            ),
        }[self.verdict]

    @property
    def figures(self) -> str:
        """A sentence with both scores, the gain or cost, its standard error, and the rows."""
        score, noun = self.score, "judgement" if self.score is AGREEMENT else "validation row"
        size, error = abs(self.gain), self.standard_error
        change = f"{score.text(size)} (standard error {score.text(error)})"
        if score.is_share:
            change = f"{100 * size:.1f} percentage points (standard error {100 * error:.1f})"
        return (
            f"{score.heading} is {score.text(self.value)} with the {self.subject} and "
            f"{score.text(self.value_without)} without: a {'cost' if self.gain < -TIE else 'gain'} "
            f"of {change}, on {count(self.rows, noun)}."
        )

    @property
    def note(self) -> str:
        """What was fitted and why, and the baselines' scores."""
        if self.score is AGREEMENT:
            fitted = (
                "Agreement is the share of your judgements that the metric predicts when it is "
                "taught by all the others."
            )
        elif self.stand_in:
            fitted = f"This was measured with a stand-in, {self.learner}, since {self.stand_in}."
        else:
            fitted = f"This was measured with {self.learner}, fitted twice on the training rows."
        others = [f"{title}: {self.score.text(value)}." for title, value in self.baselines.items()]
        return " ".join([fitted, *others])

    @property
    def sentence(self) -> str:
        """The `conclusion`, the `figures` and the `note`."""
        return f"{self.conclusion} {self.figures} {self.note}"


def measure_effect(
    inputs: Inputs, of: Taught, *, stand_in: bool | None = None, heartbeat: Heartbeat = carry_on
) -> Effect:
    """Fit the study's learner with and without the weights or the answers, and compare.

    Both fits see the training rows alone, so that early stopping and AutoMetric cannot flatter the
    score on the validation rows. With no outcome, the score is the agreement with the answers.

    Parameters
    ----------
    inputs : Inputs
    of : {"weights", "answers"}
        What the second fit goes without. It keeps the other.
    stand_in : bool, optional
        Whether to fit k-NN after `TripletMetric` in the learner's place. By default that is done
        if the learner takes no weights, cannot start, or would take over 10 seconds.
    heartbeat : callable, optional
        It is called often, and may raise to abandon the work.

    Examples
    --------
    >>> from simlab import Study, load_dataset
    >>> study = Study(load_dataset("wine"))
    >>> study.set_weights(dict.fromkeys(study.table.features.columns[1:], 0), fixed=True)
    >>> effect = measure_effect(study.inputs, "weights", stand_in=True)
    >>> effect.gain < 0, effect.rows == len(study.split.validation)
    (True, True)
    """
    if obstacle := effect_obstacle(inputs, of):
        raise ValueError(obstacle)
    with beating(heartbeat):
        if not inputs.data.table.has_outcome:
            return _on_answers(inputs, of)
        return _on_validation_rows(inputs, of, stand_in, heartbeat)


def effect_obstacle(inputs: Inputs, of: Taught) -> str:
    """Why there is nothing to measure; empty if there is something."""
    if of not in ("weights", "answers"):
        raise ValueError(f"The effect is that of the 'weights' or of the 'answers', not {of!r}.")
    data = inputs.data
    if of == "weights" and not inputs.judging.weights:
        return "No column has been given a weight yet."
    if not len(inputs.judging.judgements.within(data.split.train)):
        if of == "answers":
            return "There is no judgement on the training rows yet."
        if not data.table.has_outcome:
            return (
                "With no outcome, weights are checked against judgements, and there are none yet."
            )
    if data.table.has_outcome and not data.known[data.split.validation].any():
        return "There are no labelled validation rows to score, and the test rows are never used."
    return ""


def learner_obstacle(inputs: Inputs) -> str:
    """Why the study's own learner cannot be measured, as a clause; empty if it can."""
    if not inputs.training.spec.takes_judgements:
        return f"{inputs.training.title} takes no judgements or column weights"
    if inputs.obstacle():
        return f"{inputs.training.title} cannot train on the reference set as it is"
    return ""


def effect_seconds(inputs: Inputs) -> float:
    """About how long the two fits of the study's own learner take."""
    return 2 * training_seconds(inputs.with_training(folds=1))


def _without(inputs: Inputs, of: Taught) -> Inputs:
    judging = inputs.judging
    if of == "weights":
        return inputs.with_judging(judging.without_weights())
    return inputs.with_judging(judging.without_answers(judging.answers))


def _stand_in_reason(inputs: Inputs, stand_in: bool | None) -> str:
    obstacle = learner_obstacle(inputs)
    if stand_in is not None and not stand_in:
        if obstacle:
            raise ValueError(f"{obstacle}, so only the stand-in can be measured.")
        return ""
    if obstacle or stand_in:
        return obstacle or "it was asked for"
    seconds = effect_seconds(inputs)
    if seconds > MOST_SECONDS and not inputs.training.learner.startswith(STAND_IN):
        return f"{inputs.training.title} would take about {duration(seconds)}"
    return ""


def _on_validation_rows(
    inputs: Inputs, of: Taught, stand_in: bool | None, heartbeat: Heartbeat
) -> Effect:
    inputs = inputs.with_training(folds=1)
    if reason := _stand_in_reason(inputs, stand_in):
        inputs = inputs.with_training(learner=STAND_IN)
    score = inputs.headline
    taught, untaught = (_validate(each, heartbeat) for each in (inputs, _without(inputs, of)))
    value, value_without = taught.score(), untaught.score()
    if np.isnan(value - value_without):
        raise ValueError(f"These validation rows cannot give a {score.title}.")
    ours, theirs = (score.row_gains(each.answers("learned", score)) for each in (taught, untaught))
    gains = ours - theirs
    return Effect(
        of,
        score,
        value,
        value_without,
        standard_error(gains, taught.groups),
        p_value(gains, taught.groups),
        len(gains),
        STAND_IN_TITLE if reason else inputs.training.title,
        reason,
        {
            title: taught.score(method=method)
            for method, title in taught.methods.items()
            if method in ("knn", "trivial")
        },
    )


def _validate(inputs: Inputs, heartbeat: Heartbeat) -> Evaluation:
    """Fit on the training rows, and score the validation rows in the test rows' place."""
    data, split = inputs.data, inputs.data.split
    scored = split.validation[data.known[split.validation]]
    scored = scored[stratified(data.codes[scored], MOST_ROWS, 1, data.setup.seed)]
    rows = inputs.fold_rows(split)
    rows = replace(rows, split=Split(split.train, scored[:0], scored), curves=False)
    models = FoldRunner(inputs.model(), [rows]).fit_quietly(heartbeat)
    return evaluate(models, [rows], optimistic=False, scoring=inputs.headline.name)


def _on_answers(inputs: Inputs, of: Taught) -> Effect:
    """Leave-one-out agreement, since a metric always agrees well with what it was fitted to."""
    train = inputs.data.split.train
    features = inputs.data.table.features.iloc[train]
    answers = inputs.judging.judgements.within(train).arguments()
    ours = hits(inputs.taught.learner_.leave_one_out())
    untaught = _without(inputs, of).taught
    if of == "weights":
        theirs = hits(untaught.learner_.leave_one_out())
    else:
        theirs = hits(untaught.judgement_probabilities(features, **answers))
    gains = ours - theirs
    return Effect(
        of,
        AGREEMENT,
        float(ours.mean()),
        float(theirs.mean()),
        standard_error(gains),
        p_value(gains),
        len(gains),
        inputs.taught.spec.title,
        baselines={"Guessing": 0.5},
    )


def standard_error(gains: np.ndarray, groups: np.ndarray | None = None) -> float:
    """That of the mean of rows' gains, clustered by any groups. One row or group has none.

    Examples
    --------
    >>> standard_error(np.array([1.0, 0.0, 0.0, 0.0]))
    0.25
    """
    deviations = gains - gains.mean()
    if groups is not None:
        deviations = np.bincount(np.unique(groups, return_inverse=True)[1], deviations)
    if (n := len(deviations)) < 2:
        return np.nan
    return float(np.sqrt(np.square(deviations).sum() * n / (n - 1)) / len(gains))
