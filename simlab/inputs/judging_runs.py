"""What a run says of the judgements and weights that it was given, and of those it was not."""

from simlab.datasets.splits import Split
from simlab.inputs.judging import Judging
from simlab.inputs.settings import Training
from simlab.learners.judged.triplet_metric import TripletMetric
from simlab.learners.registry import LEARNERS
from simlab.phrases import count, listing


def run_notices(judging: Judging, training: Training, splits: list[Split]) -> list[str]:
    """Sentences on what a learner took, on these splits, of all that was taught."""
    if not judging.teaches:
        if not isinstance(training.unfitted, TripletMetric):
            return []
        return [
            f"{training.spec.title} learns only from judgements and column weights, and the study "
            "has none. This run's metric is therefore plain Euclidean distance."
        ]
    if not training.spec.takes_judgements:
        takers = [spec.title for spec in LEARNERS.values() if spec.takes_judgements]
        return [
            f"{training.spec.title} takes no judgements or column weights, so this run did not use "
            f"the study's {listing(contents(judging))}. {listing(takers, most=8)} do take them."
        ]
    if not (total := len(judging.judgements)):
        return []
    if judging.judgement_weight == 0:
        return ["The weight of the judgements is 0, so this run learned nothing from them."]
    used = [len(judging.judgements.within(split.train)) for split in splits]
    subject, least, most = "This run" if len(splits) == 1 else "Each fold", min(used), max(used)
    if least == total:
        return [f"{subject} used all of the study's judgements ({total:,})."]
    return [
        f"{subject} used {_between(least, most)} of the study's {count(total, 'judgement')}. It "
        f"left out {_between(total - most, total - least)}, because using a judgement on a "
        "held-out row would make its scores look better than they are."
    ]


def contents(judging: Judging) -> list[str]:
    """The judgements and the weights, as counts in words."""
    numbers = {"judgement": len(judging.judgements), "column weight": len(judging.weights)}
    return [count(number, noun) for noun, number in numbers.items() if number]


def _between(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
