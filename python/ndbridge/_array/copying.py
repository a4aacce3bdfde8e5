"""``copy.copy`` and ``copy.deepcopy``, which stay on the device."""

from typing import Any

from .._runtime.core import core
from .base import AnyArray


def duplicate(array: AnyArray, memo: dict[int, Any] | None) -> AnyArray:
    """Copy an array on its device, and its state: deeply if there is a memo."""
    twin = core.copy(array, "K")
    if memo is not None:
        memo[id(array)] = twin
    state = array.__getstate__()
    if state is not None:
        import copy  # Only subclasses need it, and it would lengthen the import of ndbridge.

        _set_state(twin, state if memo is None else copy.deepcopy(state, memo))
    return twin


def _set_state(array: Any, state: Any) -> None:
    """Restore state as pickle does."""
    if hasattr(array, "__setstate__"):
        array.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
    if attributes:
        vars(array).update(attributes)
    for name, value in (slots or {}).items():
        setattr(array, name, value)
