"""Say directly how much each column matters, and see what that costs or gains."""

import streamlit as st

from simlab.phrases import count, name_all
from simlab.reports.judging import ABOUT_WEIGHTS, weight_table
from simlab.ui import session, steps
from simlab.ui.common import deleting
from simlab.ui.judging import effect, uses, weight_lines
from simlab.ui.text import plain

steps.begin(
    "weights",
    "Say how much each column matters to whether two cases are alike. That is a **starting "
    "belief**, which your judgements and training can overrule, unless you **fix** it.",
    following=uses.next_page(),
)
study = session.study()
judging = study.judging

with st.container(key="weighing"):
    listed, beside = st.columns([3.2, 1], gap="medium")
with beside:
    st.subheader("Cost or gain", anchor=False)
    effect.show("weights")
    uses.explain()
    steps.link("judge", "Answer questions")
with listed:
    with st.container(horizontal=True, vertical_alignment="center"):
        found = weight_lines.find(weight_table(study.inputs))
        weight_lines.set_all(found.index.tolist())
        if judging.all_weights:
            about = f"This forgets the {count(len(judging.all_weights), 'weight')} that you set."
            deleting.confirm("Clear", judging, lambda _: study.clear_weights(), about)
        else:
            st.popover("Clear", icon=":material/delete:", disabled=True)
    weight_lines.lines(found)
    st.caption(
        f"{ABOUT_WEIGHTS} A weight multiplies the column's squared difference, after scaling, so a "
        "weight of 4 has the same effect as doubling the difference."
    )
    if judging.idle_weights:
        idle = plain(name_all(judging.idle_weights))
        st.caption(f"The weights of {idle} are set aside until those columns are features again.")
