"""Go packages as Python modules. See docs/calling-go.md."""

from ._errors import GoError
from ._library import load

__all__ = ["GoError", "load"]
