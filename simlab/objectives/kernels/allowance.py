"""How long NumPy may stand in for compiled loops, in a process that has not loaded Numba.

It is only for loops whose two forms give the same bits, since its answer depends on earlier work.
"""

import sys

SECONDS = 0.6  # about what it takes to import Numba and to load a loop from its cache


class Allowance:
    """Seconds of NumPy's work. Once they are spent, loading Numba would have been no slower."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    def spend(self, seconds: float) -> bool:
        """Take an estimated time from what is left, and say whether NumPy should do that work."""
        if "numba" in sys.modules or seconds > self._left:
            return False
        self._left -= seconds
        return True


NUMPY_ALLOWANCE = Allowance(SECONDS)
