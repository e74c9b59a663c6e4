"""The Train page's settings, built from the registry of learners."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from simlab.inputs.settings import Setup
from simlab.learners.options import Option
from simlab.learners.registry import learner_for, learners_for
from simlab.learners.spec import Spec
from simlab.objectives.kernels import available_devices, check_device
from simlab.reports.next_steps import flat_boundary_notice
from simlab.reports.run_summaries import judging_notice
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.results import aims_form
from simlab.ui.text import plain

DEVICES = {
    "auto": "Automatic",
    "cpu": "CPU",
    "torch-cpu": "CPU, through PyTorch (for testing)",
    "cuda": "NVIDIA GPU",
    "mps": "Apple GPU",
}
#: The plain choices, by the learner that each stands for.
AIMS = {
    "xcosil": ("Learn from my picks", "XCoSiL, which uses the reference set"),
    "auto": ("Find the most accurate metric", "AutoMetric, which needs no picks"),
}
LABEL_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100)
MOST_JUDGEMENT_WEIGHT = 100.0


def _set(name: str, value: Any) -> None:
    session.study().set_training(**{name: value})


def _bound(name: str, value: Any) -> widgets.Binding:
    return widgets.bound(f"training-{name}", value, partial(_set, name))


def _option(option: Option, value: Any, default: Any) -> None:
    if isinstance(default, bool):
        widgets.toggle(option.label, _bound(option.name, value), help=option.help)
        return
    if value is None and not option.words:  # such as no time budget, which only Python can set
        option = replace(option, words={None: "None"}, number=("A set amount", default))
    label, first = option.number or (option.label, default)
    if option.words:
        # The choice of "a number" stands for whichever number is in use.
        numeric = value not in option.words
        choices = {
            **({value if numeric else first: label} if option.number else {}),
            **option.words,
        }
        choice = widgets.bound(f"training-{option.name}-choice", value, partial(_set, option.name))
        widgets.selectbox(option.label, choices, choice, help=option.help)
        if not numeric:
            return
    kind = type(first)
    widgets.number_input(
        "How many" if option.words else option.label,
        kind(min(option.low, value)),  # a study made in Python may lie outside the form's range
        kind(max(option.high, value)),
        _bound(option.name, kind(value)),
        step=kind(option.step),
        format="%g" if kind is float else None,
        help=option.help,
    )


def _labels(shown: int | None) -> None:
    counts: list[Any] = sorted({*LABEL_COUNTS, shown or 1})
    widgets.select_slider(
        "Labels per class",
        [*counts, "all"],
        widgets.bound(
            "training-labels",
            shown or "all",
            lambda new: _set("labels_per_class", None if new == "all" else new),
        ),
        help="Training sees only this many labels per class, starting with the picked rows. Every "
        "learner gets the same labels. JSL, BBS and LRML also use the rows that have none.",
    )


def _device(chosen: str) -> None:
    def choose(device: str) -> None:
        check_device(device)
        _set("device", device)

    devices = [*DEVICES, chosen]
    if chosen.startswith("cuda"):  # listing the GPUs imports torch, which takes seconds
        devices += available_devices()
    widgets.selectbox(
        "Device",
        {device: DEVICES.get(device, f"GPU ({device})") for device in devices},
        widgets.bound("training-device", chosen, choose),
        help="Automatic uses an NVIDIA GPU for large tables, if the computer has one, and "
        "otherwise the CPU. The PyTorch choice tests the GPU's code on a computer without one.",
    )


def _title(spec: Spec, kind: str) -> str:
    ignores_order = kind == "ordered" and not spec.regresses
    return f"{spec.title} (ignores the order)" if ignores_order else spec.title


def _about_folds(setup: Setup) -> str:
    turns = "every row takes a turn as a test row"
    if setup.group is not None:
        turns = f"the rows of each '{plain(setup.group)}' take a turn as test rows"
    elif setup.time is not None:
        turns = f"each period of '{plain(setup.time)}' is tested after training on the earlier ones"
    return (
        f"**One split** tests on the test rows chosen on the Data page. With folds "
        f"(cross-validation), {turns}. A generated reference set is made again for each fold."
    )


def aim() -> None:
    """The choice in plain words. A learner chosen in `settings` shows as a third."""
    study = session.study()
    training, chosen = study.inputs.training, study.inputs.training.learner
    aims = {learner_for(name, study.table.outcome).name: words for name, words in AIMS.items()}
    if chosen not in aims:
        aims[chosen] = ("Use the learner that I chose", f"{plain(training.title)}, as set below")
    widgets.radio(
        "What should training do?",
        {learner: title for learner, (title, _) in aims.items()},
        widgets.bound("training-aim", chosen, partial(_set, "learner")),
        captions=[about for _, about in aims.values()],
    )


def no_test_rows() -> None:
    """A word before a run that can have no score."""
    study = session.study()
    held_out = len(study.split.test) + len(study.split.validation)
    if study.inputs.training.folds == 1 and not held_out:
        st.caption(
            "No labelled row is held out, so one split gives a model but no score. For a score, "
            "choose folds under **Test on**."
        )


def judgements() -> None:
    """What the learner will take of the judgements and weights, and how much the former count."""
    study = session.study()
    inputs, judging = study.inputs, study.inputs.judging
    if not judging.teaches:
        return
    with st.container(border=True, key="taught"):
        st.caption(plain(judging_notice(inputs)))
        if inputs.fit_judgements:
            widgets.number_input(
                "Weight of the judgements",
                0.0,
                max(MOST_JUDGEMENT_WEIGHT, judging.judgement_weight),
                widgets.bound(
                    "training-judgement-weight",
                    judging.judgement_weight,
                    study.set_judgement_weight,
                ),
                step=0.5,
                format="%g",
                help="How much the judgements count beside the outcome. At 0 they are ignored.",
            )
        with st.container(horizontal=True):
            if len(judging.judgements):
                steps.link("judge", "Judgements")
            if judging.weights:
                steps.link("weights", "Weights")


def settings() -> None:
    study = session.study()
    training = study.inputs.training
    spec, kind = training.spec, study.table.outcome
    learners = {name: _title(each, kind) for name, each in learners_for(kind).items()}
    aims_form.rare_classes(study)
    widgets.selectbox(
        "Learner",
        learners,
        _bound("learner", training.learner),
        help="A learner that you choose here stays chosen, whatever you upload or pick.",
    )
    st.caption(spec.about)
    for option in spec.options:
        if option.name == "embedding":
            _option(option, training.options[option.name], spec.defaults[option.name])
    if flat := flat_boundary_notice(study.inputs):
        st.info(flat)
    aims_form.headline(study)
    widgets.selectbox(
        "Test on",
        {k: "One split" if k == 1 else f"{k} folds" for k in sorted({1, 3, 5, 10, training.folds})},
        _bound("folds", training.folds),
        help=_about_folds(study.inputs.data.setup),
    )
    shown, more = st.container(), st.expander("More settings")
    for i, option in enumerate(spec.options):
        if option.name == "embedding":
            continue
        with more if i >= spec.shown else shown:
            _option(option, training.options[option.name], spec.defaults[option.name])
    if kind != "number":
        with shown if spec.weighs == "landmarks" or training.labels_per_class else more:
            _labels(training.labels_per_class)
    with shown:
        aims_form.mistakes(study)
    # A GPU that this machine lacks stops any learner, so the box must be there to change it.
    if "device" in spec.defaults or training.device not in ("auto", "cpu", "torch-cpu"):
        with more:
            _device(training.device)
    st.button(
        "Reset to defaults",
        on_click=study.reset_training,
        type="tertiary",
        icon=":material/restart_alt:",
        help="Resets every setting on this page, except the choice of learner.",
    )
