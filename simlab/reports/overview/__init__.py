"""The report's first page, for a reader who knows the subject and nothing of machine learning."""

from simlab.reports.overview.page import overview_html

__all__ = ["overview_html"]
