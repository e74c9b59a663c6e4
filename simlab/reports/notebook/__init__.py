"""Jupyter notebooks that repeat a run, or what a study was taught, with simlab's public names.

Users' text enters a notebook only through `repr`, inside code cells.
"""

from simlab.reports.notebook.run import notebook
from simlab.reports.notebook.teaching import study_notebook

__all__ = ["notebook", "study_notebook"]
