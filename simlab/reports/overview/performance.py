"""How well the model works, in a measure that needs no explaining."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from simlab.background.run import Run
from simlab.background.validation import validation_results
from simlab.datasets.outcomes import Estimate
from simlab.datasets.scores import SCORES, Score, are_unequal, number_text
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.scored_fold import NEIGHBOURS
from simlab.experiments.uncertainty import LEVEL, TIE
from simlab.inputs.judging_score import RunningScore
from simlab.model import HeldOutScore
from simlab.phrases import count
from simlab.reports.overview.subject import Subject, quoted

Standing = Literal["better", "unclear", "no better", "untested"]

VERDICTS: dict[Standing, str] = {
    "better": "The model does clearly better than always giving the same answer.",
    "unclear": "The model may be no better than always giving the same answer: its lead could be "
    "chance.",
    "no better": "The model does no better than always giving the same answer.",
    "untested": "The model has not been tested, so it is not known how well it works.",
}
MEASURES = {
    "accuracy": "Right answers. Longer is better.",
    "balanced_accuracy": "Right answers, with rare and common answers counting alike. Longer is "
    "better.",
    "mae": "The average error. Shorter is better.",
}
WHISKERS = "The thin line is the range in which the true figure probably lies (95% confidence)."


class Bar(NamedTuple):
    """A score, with its interval or NaN, and as text."""

    label: str
    value: float
    low: float
    high: float
    text: str


@dataclass(frozen=True)
class Performance:
    """A verdict, the sentences behind it, and bars that run from 0 to ``full``.

    ``standing`` is against the trivial answer. A ``weak`` model is mostly wrong, or clearly worse
    than k-NN.
    """

    standing: Standing
    verdict: str
    sentences: list[str]
    bars: list[Bar] = field(default_factory=list)
    caption: str = ""
    full: float = 1.0
    weak: bool = False


def performance(subject: Subject) -> Performance:
    run = subject.run
    if not subject.table.has_outcome:
        return _of_judgements(subject)
    if run is None:
        said = (
            "Until one is trained and tested, nothing shows whether the question can be answered."
        )
        if methods := subject.compared_methods:
            said = f"The details compare {count(methods, 'way')} of building one."
        return Performance("untested", "No model has been built from this table yet.", [said])
    if subject.tested:
        return _of_test_rows(run, subject.tested)
    if carried := run.models[0].held_out_score_:
        return _of_carried_score(run, carried, subject.table.outcome)
    if results := validation_results(run):
        return _of_validation_rows(results)
    said = "No case with a known answer was set aside to test it on."
    return Performance("untested", VERDICTS["untested"], [said])


def _of_validation_rows(results: Evaluation) -> Performance:
    """A study with no test rows, such as a student's copy of an exercise, still has these."""
    score = plain_score(results)
    own, trivial = results.estimate(score.name), results.score(score.name, "trivial")
    sentences = [
        f"This study holds no test cases. The model was tried on the {count(own.rows, 'case')} "
        "that guided the choices behind it, so its result there may be too good.",
        _result(score, own, results.kind),
        f"Always answering {_same_answer(results)} gets {score.text(trivial)}.",
    ]
    return Performance("untested", "The model has not had its final test.", sentences)


def plain_score(evaluation: Evaluation) -> Score:
    """Right answers for classes, and the average error for numbers and grades."""
    if evaluation.kind != "class":
        return SCORES["mae"]
    if evaluation.headline.name in MEASURES:
        return evaluation.headline
    return SCORES["balanced_accuracy" if are_unequal(evaluation.answers().actual) else "accuracy"]


def _of_test_rows(run: Run, tested: Run) -> Performance:
    evaluation = tested.evaluation
    assert evaluation is not None
    score, kind = plain_score(evaluation), evaluation.kind
    own = evaluation.estimate(score.name)
    sentences = [_how_it_was_tested(run, tested, own.rows), _result(score, own, kind)]
    if kind == "ordered":
        sentences.append(f"It gave exactly the right grade for {evaluation.accuracy:.1%} of them.")
    labels = {"learned": "This model", "knn": "A simple look-up"}
    standing: Standing = "untested"
    verdict = "The model was tested, but not against always giving the same answer."
    if "trivial" in evaluation.methods:
        labels["trivial"] = f"Always answering {_same_answer(evaluation)}"
        standing = _against_trivial(evaluation, score)
        verdict = VERDICTS[standing]
        if doubt := _doubt_of_headline(evaluation, standing):
            sentences.append(doubt)
        if standing == "better" and _against_trivial(evaluation, evaluation.headline) != "better":
            standing, verdict = "unclear", "It is not clear that the model is of any use."
    weak = standing == "better" and score.is_share and own.value < 0.5
    if weak:
        verdict += " Even so, it is wrong more often than it is right."
    caption = f"{MEASURES[score.name]} {WHISKERS}"
    if "knn" in evaluation.methods:
        lead, p = _lead(evaluation, score, "knn")
        verdict += f" {_against_look_up(lead, p)}"
        weak = weak or (lead < -TIE and p < LEVEL)
        caption += (
            f" The simple look-up answers from the {NEIGHBOURS[kind]} most similar known cases, "
            "without learning which columns matter."
        )
    bars = [
        _bar(label, score, evaluation.estimate(score.name, method))
        for method, label in labels.items()
        if method in evaluation.methods
    ]
    longest = max(end for bar in bars for end in (bar.value, bar.high) if not math.isnan(end))
    full = 1.0 if score.is_share else longest or 1.0
    return Performance(standing, verdict, sentences, bars, caption, full, weak)


def _how_it_was_tested(run: Run, tested: Run, rows: int) -> str:
    said = f"It was tested on {count(rows, 'case')} that it had not learned from."
    if len(tested.splits) > 1:
        said = (
            f"It was tested in {len(tested.splits)} rounds. In each, it was built afresh and tried "
            f"on cases that it had not learned from, {rows:,} in all."
        )
    if run is tested:
        return said
    return f"These results are those of the model's earlier version, run {tested.number}. {said}"


def _result(score: Score, found: Estimate | HeldOutScore, kind: str) -> str:
    """A score and its interval, as two sentences."""
    value = score.text(found.value)
    if score.name == "accuracy":
        said = (
            f"It gave the right answer for {round(found.value * found.rows):,} of them ({value})."
        )
    elif score.name == "balanced_accuracy":
        said = (
            f"It was right {value} of the time, if rare answers count as much as common ones. A "
            "plain count would hide its mistakes on the rare ones."
        )
    elif score.name == "mae":
        said = f"On average it was off by {value}{' grades' if kind == 'ordered' else ''}."
    else:
        said = f"Its {score.title} was {value}. {score.about}"
    if not found.low < found.high:
        return said
    low, high = score.text(found.low), score.text(found.high)
    return f"{said} For new cases like these, the true figure is probably between {low} and {high}."


def _same_answer(evaluation: Evaluation) -> str:
    answers = evaluation.answers("trivial").predicted
    if evaluation.kind == "number":
        return f"the average, about {number_text(answers.mean())}"
    if answers.min() == answers.max():
        return quoted(evaluation.classes[answers[0]])
    return "the commonest answer" if evaluation.kind == "class" else "the middle grade"


def _lead(evaluation: Evaluation, score: Score, method: str) -> tuple[float, float]:
    return replace(evaluation, scoring=score.name).lead(method)


def _against_trivial(evaluation: Evaluation, score: Score) -> Standing:
    """By the rule of the Results page's warnings, so that the two never disagree."""
    lead, p = _lead(evaluation, score, "trivial")
    if math.isnan(lead):  # these rows cannot have the score, so the plain one decides
        return _against_trivial(evaluation, plain_score(evaluation))
    own, trivial = evaluation.estimate(score.name), evaluation.score(score.name, "trivial")
    return _standing(lead, p < LEVEL or trivial < own.low or trivial > own.high)


def _standing(lead: float, is_clear: bool) -> Standing:
    if lead <= TIE:
        return "no better"
    return "better" if is_clear else "unclear"


def _doubt_of_headline(evaluation: Evaluation, standing: Standing) -> str:
    """A sentence if the score that the details lead with tells another story."""
    headline = evaluation.headline
    if (_against_trivial(evaluation, headline) == "better") == (standing == "better"):
        return ""
    does = "is not clearly" if standing == "better" else "is clearly"
    return (
        f"However, by the score that the details lead with ({headline.title}), it {does} better "
        "than always giving the same answer."
    )


def _against_look_up(lead: float, p: float) -> str:
    look_up = "simple look-up of similar cases"
    if abs(lead) <= TIE:
        return f"A {look_up} does just as well."
    if lead > 0:
        if p < LEVEL:
            return f"It clearly beats a {look_up}."
        return f"It is ahead of a {look_up}, but that could be chance."
    if p < LEVEL:
        return f"A {look_up} does clearly better than the model."
    return f"A {look_up} did better, though that could be chance."


def _bar(label: str, score: Score, found: Estimate) -> Bar:
    return Bar(label, found.value, found.low, found.high, score.text(found.value))


def _of_carried_score(run: Run, carried: HeldOutScore, kind: str) -> Performance:
    """For a refit whose source was deleted. Only its headline score is left."""
    score = SCORES[carried.score]
    sentences = [
        f"These results are those of the model's earlier version, run {run.refit_of}. It was "
        f"tested on {count(carried.rows, 'case')} that it had not learned from.",
        _result(score, carried, kind),
    ]
    lead = (carried.value - carried.trivial) * (1 if score.higher_is_better else -1)
    if math.isnan(lead):
        return Performance("untested", "The model's test gave no result to compare.", sentences)
    sentences.append(f"Always giving the same answer gets {score.text(carried.trivial)}.")
    standing = _standing(lead, carried.trivial < carried.low or carried.trivial > carried.high)
    return Performance(standing, VERDICTS[standing], sentences)


def _of_judgements(subject: Subject) -> Performance:
    """With no outcome, the only test is whether a person's judgements were foreseen."""
    found = RunningScore.of(subject.inputs.judging)
    if not found.count:
        said = "The table has no known answers, and no judgement of likeness has been scored."
        return Performance("untested", "There is no result to measure.", [said])
    low, high = found.interval
    standing = _standing(found.accuracy - 0.5, low > 0.5)
    does = {"better": "did clearly better", "unclear": "may be no better"}.get(
        standing, "did no better"
    )
    verdict = f"On the questions that a person answered, the model {does} than a guess."
    if found.euclidean_right >= found.right:
        verdict += " Counting every column the same did at least as well."
    said = (
        f"A person was asked {count(found.count, 'time')} which of two cases is more like a third. "
        f"Before learning from each answer, the model foresaw {found.accuracy:.1%} of them. The "
        "questions are chosen to be hard, so ordinary cases should be easier."
    )
    plain = found.euclidean_accuracy
    bars = [
        Bar("This model", found.accuracy, low, high, f"{found.accuracy:.1%}"),
        Bar("Every column counting the same", plain, math.nan, math.nan, f"{plain:.1%}"),
        Bar("A guess", 0.5, math.nan, math.nan, "50.0%"),
    ]
    return Performance(standing, verdict, [said], bars, f"{MEASURES['accuracy']} {WHISKERS}")
