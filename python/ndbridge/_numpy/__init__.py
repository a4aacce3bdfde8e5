"""NumPy's dispatch protocols."""

from typing import Any

from .ufuncs import call_ufunc

__all__ = ["call_function", "call_ufunc"]


def call_function(function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Answer NumPy's call of ``__array_function__``."""
    return function._implementation(*args, **options)
