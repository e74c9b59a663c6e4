"""Learners, classifiers and case bases on the same folds of the user's table."""

from typing import Any

import streamlit as st

from simlab.background.estimates import comparison_notice
from simlab.background.jobs import ComparisonJob
from simlab.datasets.spreadsheets import to_csv
from simlab.experiments.entrants import (
    DEFAULT_LEARNERS,
    classifiers_for,
    named_learners,
    short_name,
)
from simlab.experiments.kinds import COUNTED_PER
from simlab.experiments.plan import CASE_BASES
from simlab.experiments.standings import Comparison
from simlab.inputs.judging_runs import contents
from simlab.inputs.settings import ComparisonSettings
from simlab.phrases import listing
from simlab.reports.charted_methods import main_methods, ranked_methods
from simlab.reports.comparison_results import aims_notice, comparison_panels
from simlab.reports.exports import file_stem
from simlab.reports.run_summaries import options_notice, stale_notice
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import show_panels
from simlab.ui.common.needs import needs_outcome
from simlab.ui.results import jobs
from simlab.ui.text import plain, warn

LABEL_COUNTS = (2, 5, 10, 20)
REFERENCE_SIZES = (1, 2, 3, 5, 10)

steps.begin(
    "compare",
    "Test several **methods** on the same **folds** of your table, to see which predicts best. A "
    "simple method may well win.",
)
study = session.study()
kind = study.table.outcome
comparisons = [job for job in study.jobs if isinstance(job, ComparisonJob)]


def starting_settings() -> ComparisonSettings:
    """Those of the latest comparison for this kind of outcome, or else the defaults."""
    if alike := [job for job in comparisons if job.result.kind == kind]:
        return alike[-1].contenders
    learners, training = DEFAULT_LEARNERS[kind], study.inputs.training
    if training.spec.competes_alone:
        learners = (*learners, short_name(training.learner))
    return ComparisonSettings(learners, classifiers=["knn"], case_bases=["training"])


SUFFIX = "" if kind == "class" else f"-{kind}"  # each kind has choices of its own to remember


def several(label: str, name: str, titles: dict[str, str], about: str) -> list[str]:
    return widgets.pills(
        label,
        titles,
        widgets.remembered(
            f"compare-{name}{SUFFIX}", [k for k in titles if k in getattr(latest, name)]
        ),
        wrap=True,
        help=about,
    )


def switch(label: str, name: str, about: str) -> bool:
    bound = widgets.remembered(f"compare-{name}", bool(getattr(latest, name)))
    return widgets.toggle(label, bound, help=about)


def sizes(label: str, name: str, values: tuple[int, ...], against: str) -> tuple[int, ...]:
    if against not in COUNTED_PER[kind]:
        return ()
    counted = "labels" if against == "labels" else "medoids"
    about = f"Also run with {listing(values)} {counted} per {COUNTED_PER[kind][against]}."
    return values if switch(label, name, about) else ()


def contenders() -> dict[str, Any]:
    titles = {name: named.title for name, named in named_learners(kind).items()}
    classifiers = {name: spec.title for name, spec in classifiers_for(kind).items()}
    return {
        "learners": several(
            "Learners",
            "learners",
            titles,
            "Euclidean learns no metric, and shows what the others gain by learning one.",
        ),
        "classifiers": several(
            "Classifiers" if kind == "class" else "Regressors",
            "classifiers",
            classifiers,
            "How to predict with a learned metric. Each metric is tried with each of these. A "
            "learner that has its own way to predict, such as the random forest, ignores them.",
        ),
        "case_bases": several(
            "Case bases",
            "case_bases",
            CASE_BASES,
            "The cases to predict from. On the Train page, XCoSiL predicts with CCoAT from the "
            "reference set, so add those two to see it as it is there.",
        ),
        "folds": widgets.number_input(
            "Folds", 2, max(20, latest.folds), widgets.remembered("compare-folds", latest.folds)
        ),
        "label_counts": sizes("Vary the labels", "label_counts", LABEL_COUNTS, "labels"),
        "reference_sizes": sizes(
            "Vary the reference set", "reference_sizes", REFERENCE_SIZES, "references"
        ),
        "tune": switch(
            "Tune each learner",
            "tune",
            "In each fold, try several settings and keep those that do best on a quarter of the "
            "training rows.",
        ),
    }


def setup_words() -> list[str]:
    """What a new comparison takes over from the earlier steps."""
    setup, training = study.inputs.data.setup, study.inputs.training
    words = [study.table.name, study.references.title, f"ranked by {study.inputs.headline.title}"]
    if column := setup.group or setup.time:
        words.append(f"split by {column}")
    if taught := contents(study.inputs.judging):
        words.append(f"{listing(taught)} for the learners that take them")
    if training.class_weight is not None:
        words.append("with class weights")
    if training.costs is not None or training.threshold is not None:
        words.append("without the Train page's costs or threshold")
    return words


def charted(result: Comparison, number: int) -> list[str]:
    """The methods to draw: a few at first, and then all of them or any that the visitor picks."""
    ranked, main = ranked_methods(result), main_methods(result)
    if len(main) == len(ranked):
        return ranked
    name = f"charted-{session.kept().key}-{number}"
    views = {"main": f"The main {len(main)}", "all": f"All {len(ranked)}", "own": "Choose"}
    view = widgets.segmented_control(
        "Methods in the charts", views, widgets.remembered(name, "main")
    )
    if view != "own":
        return main if view == "main" else ranked
    chosen = widgets.pills(
        "Methods to draw",
        [method for method in result.methods if method in ranked],
        widgets.remembered(f"{name}-own", main),
        wrap=True,
        label_visibility="collapsed",
    )
    return chosen or main


def results(job: Any) -> None:
    if stale := stale_notice(study, job):
        st.info(stale, icon=":material/history:")
    result = job.result.snapshot()
    if not result.grid.results:
        return
    ranked = ranked_methods(result)
    with st.container(horizontal=True):
        if methods := [method for method in result.methods if method in ranked]:
            choice = widgets.bound(f"baseline-{job.number}", result.baseline, job.set_baseline)
            widgets.selectbox("Baseline", methods, choice, width=360)
        drawn = charted(result, job.number)
    st.caption(plain(f"{aims_notice(result)} {options_notice(job.inputs, job.contenders)}"))
    show_panels(comparison_panels(result, charted=drawn), (job.number, *drawn))
    st.download_button(
        "Download every score",
        lambda: to_csv(job.result.scores()),
        f"{file_stem(job.inputs.data.table.name)}-comparison{job.number}.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


if needs_outcome("A comparison", stop=not comparisons):
    results(jobs.follow(list(comparisons)))
    st.stop()
latest = starting_settings()
controls, view = st.columns([1, 2.9], gap="large")
with controls:
    starting = st.button(
        "Compare",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        disabled=jobs.busy(),
    )
    st.caption(plain(" · ".join(setup_words())))
    estimate, settings = st.container(), contenders()
    with estimate:
        warn(
            [
                None
                if jobs.busy()
                else comparison_notice(study.inputs, ComparisonSettings(**settings))
            ]
        )
    st.caption(plain(options_notice(study.inputs, ComparisonSettings(**settings))))
    if starting:
        jobs.start(session.attempt(study.compare, **settings))
with view:
    if comparisons:
        results(jobs.follow(list(comparisons)))
    else:
        st.progress(0.0, "Press **Compare**. It goes on in the background, and can be cancelled.")
