"""A workbench for learning what makes two cases similar."""

__version__ = "0.1.0"
