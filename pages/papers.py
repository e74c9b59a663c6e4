"""The two papers' experiments, with each measured figure beside the published one."""

import streamlit as st

from simlab.background.jobs import ReproductionJob
from simlab.datasets.catalogue import catalogue
from simlab.experiments.papers import PAPERS, Reproduction
from simlab.phrases import listing
from simlab.reports.comparison_results import result_panels
from simlab.ui import session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import show_panels
from simlab.ui.results import jobs

NAMES = {"xcosil": "Compatibility-based learning", "jsl": "Joint similarity learning"}

steps.begin(
    "papers",
    "Run a paper's experiments here, and see each **measured** figure beside the **published** "
    "one. Your own table is not touched.",
)
study = session.study()

paper = widgets.segmented_control(
    "Paper",
    {name: NAMES[name] for name in PAPERS},
    widgets.remembered("paper", "xcosil"),
    label_visibility="collapsed",
)
protocol = PAPERS[paper]
with st.container(border=True):
    st.markdown(f"{protocol.AUTHORS}, *{protocol.TITLE}*")
    datasets = widgets.pills(
        "Datasets",
        {name: catalogue()[name].title for name in protocol.DATASETS},
        widgets.remembered(f"datasets-{paper}", list(protocol.DATASETS)),
        wrap=True,
    )
    for column, quick in zip(st.columns(2), (True, False), strict=True):
        if column.button(
            "Run it quickly" if quick else "Run it in full",
            type="primary" if quick else "secondary",
            icon=":material/play_arrow:",
            disabled=jobs.busy() or not datasets,
        ):
            jobs.start(session.attempt(study.reproduce, paper, quick=quick, datasets=datasets))
        column.caption(protocol.MODES[quick])
    if remote := [catalogue()[name].title for name in datasets if catalogue()[name].needs_download]:
        st.caption(f"The first run that needs them downloads {listing(remote)}.")

own = [job for job in study.jobs if isinstance(job, ReproductionJob) and job.result.paper == paper]
if own:
    job = jobs.follow(list(own))
    show_panels(result_panels(job.result), job.number)
else:
    st.info("Nothing has been measured yet. The figures in brackets are the published ones.")
    show_panels(result_panels(Reproduction(paper)), paper)
