"""Start simlab with: streamlit run app.py"""

import streamlit as st

from simlab.ui.server import keep_offline
from simlab.ui.shell import main, show_error

keep_offline()
app = st.App(main, on_script_error=show_error)
