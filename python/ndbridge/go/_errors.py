from __future__ import annotations

from typing import Any


class GoError(RuntimeError):
    """Go code returned an error, panicked, or could not be built or loaded."""

    __module__ = "ndbridge.go"

    # The error as a Go object, if it came from Go.
    _go_error: Any = None
    _go_results: Any = None

    @property
    def results(self) -> Any:
        """What the function returned beside the error, or None."""
        return self._go_results

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, self._python_state()

    def _python_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_go_")}


class NotFoundError(GoError, FileNotFoundError):
    """A name is neither on disk nor an import path that Go finds."""
