"""Where a point of a comparison's curves has fewer or more rows than it states."""

import pandas as pd

from simlab.experiments.kinds import COUNTED_PER
from simlab.experiments.plan import ComparisonPlan
from simlab.phrases import count, listing, name_all


def size_notices(plan: ComparisonPlan) -> list[str]:
    """Sentences on the numbers of labels or references per class that the rows cannot give."""
    units = COUNTED_PER[plan.outcome.kind]
    if "labels" not in units:
        return []
    unit, sizes, notices = units["labels"], sorted(plan.label_counts), []
    if units["references"] == unit:
        sizes = sorted({*sizes, *plan.reference_sizes})
    y = plan.y.astype(object)
    rows = pd.DataFrame([y.iloc[split.train].value_counts() for split in plan.splits])
    if beyond := [size for size in sizes if size > rows.max().max()]:
        notices.append(
            f"No {unit} has {listing(beyond)} rows in a training fold, so all of them were used."
        )
    fewest = rows.fillna(0).min()
    if short := [size for size in sizes if size > fewest.min() and size not in beyond]:
        classes = name_all(fewest.index[fewest < short[-1]])
        notices.append(
            f"At {listing(short)} per {unit}, the curve uses fewer rows than that for some of "
            f"{classes}, because a training fold has as few as {count(int(fewest.min()), 'row')} "
            f"of one {unit}."
        )
    most_picks = max(y[plan.picked].value_counts(), default=0)
    if few := [labels for labels in plan.label_counts if labels < most_picks]:
        effect = "The other picks lost their labels there, and were not reference cases."
        if plan.picks_keep_labels:
            effect = "They all kept their labels, so there were more labels than stated."
        notices.append(
            f"A {unit} has more picked rows than the {listing(few)} labels per {unit} of the "
            f"curve. {effect}"
        )
    return notices
