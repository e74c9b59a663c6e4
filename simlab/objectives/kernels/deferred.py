"""Compiled loops for a module that has to be imported without Numba.

Opening a saved model imports its learner's module. Importing Numba there would add about half a
second to every prediction, for loops that only a fit or a large batch runs.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any


class DeferredLoop:
    """A loop that is handed to Numba when it is first called, from Python or from another loop."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.function, self._options = function, options

    @cached_property
    def dispatcher(self) -> Any:
        """What `simlab.compiling.compiled` makes of the function."""
        from simlab import compiling

        return compiling.compiled(self.function, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this to learn what a global is, when it compiles a loop that calls this."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`simlab.compiling.compiled`, but Numba is not imported until the loop is called.

    A loop with ``inline="always"`` needs the other form, since Numba inlines only its own objects.

    Examples
    --------
    >>> compiled(lambda x: x + 1)(2)
    3
    """
    if function is None:
        return lambda function: compiled(function, **options)
    return DeferredLoop(function, options)
