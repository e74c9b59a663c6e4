"""The Train page's settings for what counts: the headline score, rare classes, costly mistakes."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from simlab.datasets.scores import are_unequal, scores_for
from simlab.inputs.aims import CLASS_SETTINGS
from simlab.inputs.settings import Training
from simlab.model.costs import Stakes, cost_matrix
from simlab.phrases import listing
from simlab.study.study import Study
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.text import plain

MOST_COST_BOXES = 3  # classes; with more, the costs are typed in a table
MOST_CLASSES = 30  # that can be given weights or costs by hand
WEIGHTS = {
    "rows": "Every row counts the same",
    "balanced": "Every class counts the same",
    "own": "Weights of my own",
}
RULES = {
    "likeliest": "The likeliest class",
    "auto": "By the best threshold",
    "threshold": "By a threshold of my own",
    "costs": "By the costs of mistakes",
}


def headline(study: Study) -> None:
    """The score that leads, with a sentence on it."""
    inputs = study.inputs
    automatic = replace(inputs, training=replace(inputs.training, scoring=None)).headline
    scores = scores_for(study.table.outcome)
    widgets.selectbox(
        "Headline score",
        {None: f"Automatic: {automatic.title}"} | {score.name: score.heading for score in scores},
        _bound(study, "scoring", inputs.training.scoring),
        help="This score is shown first in the results. The advice on picks, early stopping, "
        "AutoMetric and Compare all use it.\n"
        + "".join(f"\n- **{score.heading}**. {score.about}" for score in scores),
    )
    st.caption(inputs.headline.about)


def rare_classes(study: Study) -> None:
    """The class weights with the reason for them, and the costs, if classes are very unequal."""
    if not _has_rare_class(study):
        return
    sizes = _sizes(study)
    rarest = study.table.classes[int(np.where(sizes > 0, sizes, np.inf).argmin())]
    share = 100 * sizes[sizes > 0].min() / sizes.sum()
    training = study.inputs.training
    with st.container(border=True):
        _weights(study)
        about = f"Only {share:.2g}% of the training rows are '{plain(rarest)}'."
        if training.class_weight is None and _rule(training) == "likeliest":
            about += f" To miss fewer of them, choose **{WEIGHTS['balanced']}**."
        st.caption(about)
        _decision(study, "Threshold or costs", with_weights=False)


def mistakes(study: Study) -> None:
    """What `rare_classes` offers, folded away, if the classes are of about the same size."""
    if study.table.outcome == "class" and not _has_rare_class(study):
        _decision(study, "Weights and costs of mistakes", with_weights=True)


def _decision(study: Study, title: str, with_weights: bool) -> None:
    training, classes = study.inputs.training, study.table.classes
    with st.expander(title):
        if with_weights:
            _weights(study)
        rule, offered = _rule(training), {"likeliest"}
        if len(classes) == 2:
            offered |= {"auto", "threshold"}
        if len(classes) <= MOST_CLASSES:
            offered.add("costs")
        widgets.selectbox(
            "How to decide",
            {name: title for name, title in RULES.items() if name in {*offered, rule}},
            widgets.bound("training-rule", rule, partial(_choose_rule, study)),
            help="A threshold or costs change the predictions, not the metric. They are saved with "
            "the model. Nothing is chosen on the test rows.",
        )
        if rule in ("auto", "threshold"):
            _threshold(study)
        elif rule == "costs":
            _costs(study)
    in_use = [name for key, name in CLASS_SETTINGS.items() if getattr(training, key) is not None]
    if in_use and (with_weights or rule != "likeliest"):  # so that nothing folded away is forgotten
        st.caption(f"In use: {listing(in_use)}.")


def _bound(study: Study, name: str, value: Any) -> widgets.Binding:
    return widgets.bound(f"training-{name}", value, lambda new: study.set_training(**{name: new}))


def _sizes(study: Study) -> np.ndarray:
    """Each class's number of training rows."""
    codes = study.inputs.data.codes[study.split.train]
    return np.bincount(codes[codes >= 0], minlength=len(study.table.classes))


def _has_rare_class(study: Study) -> bool:
    return study.table.outcome == "class" and are_unequal(
        study.inputs.data.codes[study.split.train]
    )


def _weights(study: Study) -> None:
    weights, classes = study.inputs.training.class_weight, study.table.classes
    chosen = "own" if isinstance(weights, dict) else weights or "rows"
    values: dict[str, Any] = {"rows": None, "balanced": "balanced"}
    if len(classes) <= MOST_CLASSES or chosen == "own":
        values["own"] = dict.fromkeys(classes, 1.0)
    widgets.selectbox(
        "Class weights",
        {name: WEIGHTS[name] for name in values},
        widgets.bound(
            "training-weights", chosen, lambda new: study.set_training(class_weight=values[new])
        ),
        help="If every class counts the same, the model finds more cases of a rare class, but "
        "gives more false alarms.",
    )
    if chosen != "own" or len(classes) > MOST_CLASSES:
        return
    for place, name in enumerate(classes):
        weight = float(weights.get(name, 1))
        binding = widgets.bound(f"training-weight-{place}", weight, partial(_weigh, study, name))
        label = f"Weight of a row of '{plain(name)}'"
        widgets.number_input(label, min(weight, 0.001), None, binding, step=1.0, format="%g")


def _weigh(study: Study, name: Any, weight: float) -> None:
    weights = study.inputs.training.class_weight
    if isinstance(weights, dict):  # another tab may have turned them off
        study.set_training(class_weight=weights | {name: weight})


def _rule(training: Training) -> str:
    if training.costs is not None:
        return "costs"
    if training.threshold is None:
        return "likeliest"
    return "auto" if training.threshold == "auto" else "threshold"


def _choose_rule(study: Study, rule: str) -> None:
    threshold = {"auto": "auto", "threshold": 0.5}.get(rule)
    study.set_training(threshold=threshold, costs={} if rule == "costs" else None)


def _threshold(study: Study) -> None:
    training, classes = study.inputs.training, np.array(study.table.classes, dtype=object)
    stakes = Stakes.of(classes, study.inputs.data.codes[study.split.train], vars(training), False)
    positive = plain(classes[stakes.positive])
    if training.threshold == "auto":
        aim = "accuracy" if training.scoring == "accuracy" else "balanced accuracy"
        st.caption(
            f"The model predicts '{positive}' when its probability reaches a threshold. It takes "
            f"the threshold with the best {aim} on the validation rows."
        )
        return
    percent = round(100.0 * training.threshold, 10)
    widgets.number_input(
        f"Probability needed to predict '{positive}' (%)",
        min(percent, 0.01),
        max(percent, 99.99),
        widgets.bound(
            "training-threshold", percent, lambda new: study.set_training(threshold=new / 100)
        ),
        step=5.0,
        format="%g",
        help="A lower threshold finds more cases of this class, but gives more false alarms.",
    )


def _costs(study: Study) -> None:
    classes = study.table.classes
    st.caption(
        "The model predicts the class whose expected cost is lowest. Only the ratios matter."
    )
    if len(classes) > MOST_CLASSES:
        return
    costs = cost_matrix(study.inputs.training.costs, classes)
    if len(classes) > MOST_COST_BOXES:
        _cost_table(study, costs)
        return
    for true, answer in permutations(range(len(classes)), 2):
        change = partial(_set_cost, study, (classes[true], classes[answer]))
        widgets.number_input(
            f"Cost of predicting '{plain(classes[answer])}' when it is '{plain(classes[true])}'",
            0.0,
            None,
            widgets.bound(f"training-cost-{true}-{answer}", float(costs[true, answer]), change),
            step=1.0,
            format="%g",
        )


def _cost_table(study: Study, costs: np.ndarray) -> None:
    classes, places = study.table.classes, [str(place) for place in range(len(costs))]
    # The editor holds its edits under its key, so it gets a new one if they are not the study's.
    version, edited = st.session_state.get("cost-editor", (0, None))
    if edited != study.inputs.training.costs:
        version += 1
    st.session_state["cost-editor"] = version, study.inputs.training.costs
    key = f"training-costs-{version}"

    def take_edits() -> None:
        cells = {
            (classes[int(true)], classes[int(answer)]): cost
            for true, row in st.session_state[key]["edited_rows"].items()
            for answer, cost in row.items()
        }
        taken = session.attempt(_set_costs, study, cells)
        st.session_state["cost-editor"] = version, taken if None not in cells.values() else None

    st.caption("Each row is a true class, and each column a predicted class.")
    columns = {
        place: st.column_config.NumberColumn(str(name), min_value=0)
        for place, name in zip(places, classes, strict=True)
    }
    st.data_editor(
        pd.DataFrame(costs, pd.Index(map(str, classes), name="true"), places),
        column_config=columns,
        disabled=["_index"],
        key=key,
        on_change=take_edits,
    )


def _set_cost(study: Study, cell: tuple[Any, Any], cost: float) -> None:
    _set_costs(study, {cell: cost})


def _set_costs(study: Study, cells: dict[tuple[Any, Any], float | None]) -> Any:
    """Change some cells, and return the costs. An emptied cell returns to its default."""
    if (costs := study.inputs.training.costs) is not None:  # another tab may have turned them off
        for (true, answer), cost in cells.items():
            costs = costs | {true: costs.get(true, {}) | {answer: cost}}
        study.set_training(costs=costs)
    return study.inputs.training.costs
