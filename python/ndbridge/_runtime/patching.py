"""Reaches the private names of other libraries, and warns when one has moved."""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Callable
from typing import Any

from .errors import warn_user


@functools.cache
def find_private(name: str, consequence: str) -> Any:
    """Return what a dotted name stands for. If it is gone, warn once and return None."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        library = name.partition(".")[0]
        warn_user(
            f"this version of {library} has no {name}, which ndbridge relies on, so "
            f"{consequence}: upgrade ndbridge, or install an older {library}",
            RuntimeWarning,
        )
        return None


@functools.cache
def patch(name: str, consequence: str, replacement: Callable[..., Any]) -> None:
    """Replace a function or method, once. The replacement gets the original first."""
    original = find_private(name, consequence)
    if original is None:
        return

    # Under the original's name, it pickles as the original, for processes that lack ndbridge.
    @functools.wraps(original)
    def patched(*args: Any, **options: Any) -> Any:
        return replacement(original, *args, **options)

    owner, _, attribute = name.rpartition(".")
    setattr(pkgutil.resolve_name(owner), attribute, patched)
