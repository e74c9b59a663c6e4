"""Step 4: read what was learned."""

import streamlit as st

from simlab.background.run import Run
from simlab.reports import metric_panels, run_summaries
from simlab.reports.choice_panels import choice_panels
from simlab.reports.projection_views import study_view
from simlab.reports.run_panels import epochs_kept, has_categories, panels, problems
from simlab.reports.score_panels import score_panels
from simlab.ui import session, steps
from simlab.ui.common import deleting, widgets
from simlab.ui.common.charts import chart, show_panels
from simlab.ui.results import card, runs

steps.begin(
    "results",
    "Most learners learn a **metric**, which gives the distance between two cases. Each model is "
    "tested on rows that it never saw. It is compared with the ordinary **Euclidean** distance, "
    "and with the **trivial answer**, which ignores every feature.",
)
study = session.study()


def before_learning() -> None:
    st.subheader("Before learning", anchor=False)
    chart("before", study_view(study).figure(study.references))


def curves(run: Run, fold: int, epoch: int, columns: list[str]) -> None:
    show_panels([metric_panels.curves_panel(run, fold, epoch)], (run.number, fold))
    column = widgets.selectbox(
        "Look closely at one column",
        columns,
        widgets.remembered("curved-column", columns[0], columns),
        width=420,
    )
    show_panels(metric_panels.column_panels(run, fold, column, epoch), (run.number, fold, column))


@st.fragment
def learned(run: Run, fold: int) -> None:
    (epochs, epoch), names, problem = epochs_kept(run, fold), problems(run, fold), 0
    if len(epochs) > 1:
        if epoch < epochs[-1]:
            st.caption(f"The model comes from epoch {epoch}, the best on the validation rows.")
        label = "Epoch: slide back to see the metric take shape"
        if run.inputs.training.learns_references:
            label += ", and the learned points (stars) move"
        name = f"epoch-{session.kept().key}-{run.number}-{fold}-{run.epoch}"
        with st.container(key="epoch"):
            epoch = widgets.select_slider(label, epochs, widgets.remembered(name, epoch, epochs))
        if len(epochs) < len(history := run.models[fold].history_):
            st.caption(
                f"To save memory, the metric is kept for {len(epochs):,} of the epochs from 0 to "
                f"{history.last_epoch:,}. The curves have every epoch."
            )
    if len(names) > 1:
        problem = widgets.selectbox(
            "Each class has weights of its own",
            dict(enumerate(names)),
            widgets.remembered("problem", 0, range(len(names))),
            width=420,
        )
    if columns := metric_panels.curved_columns(run, fold):
        curves(run, fold, epoch, columns)
    by_column = True
    if has_categories(run, fold):
        by_column = widgets.toggle(
            "Weights by column",
            widgets.remembered("by-column", True),
            help="Turn it off to give each category a line of its own, such as skin=red.",
        )
    view = run.number, fold, epoch, problem, by_column
    show_panels(panels(run, fold, epoch, problem, by_column), view)


run, fold = runs.require(before_learning, scored=True)
card.show(run, fold)
if run.evaluation:
    card.refit_offer(run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("On the test rows", anchor=False)
        st.markdown("[Skip to what was learned](#learned)", width="content")
    show_panels(score_panels(run), run.number)
    with st.expander("What the scores mean"):
        for score in run.evaluation.suited_scores:
            st.markdown(f"**{score.heading}.** {score.about}")
elif not len(run.splits[0].test):
    steps.link("export", "Download this model")
st.header("What was learned", anchor="learned")
show_panels(choice_panels(run, fold), (run.number, fold))
learned(run, fold)

st.subheader("All runs", anchor=False)
st.dataframe(run_summaries.runs_table(study), hide_index=True)
with st.container(horizontal=True):
    with st.popover(f"Settings of run {run.number}"):
        st.dataframe(
            run_summaries.settings_table(run), hide_index=True, width=520, height="content"
        )
    deleting.confirm(
        f"Delete run {run.number}",
        run,
        study.delete_run,
        f"Run {run.number} is removed from the study, with its models and results.",
    )
