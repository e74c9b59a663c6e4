"""Which cases are like this one, and why."""

from simlab.model.search.index import CaseIndex
from simlab.model.search.matches import Matches, closeness
from simlab.model.search.mixin import SearchMixin
from simlab.model.search.tables import named_rows, searchable

__all__ = ["CaseIndex", "Matches", "SearchMixin", "closeness", "named_rows", "searchable"]
