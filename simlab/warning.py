"""The class of simlab's warnings."""


class SimlabWarning(UserWarning):
    """A fit went through, but its result deserves a second look."""
