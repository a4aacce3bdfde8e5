"""What lies beneath arrays: calls into the core, errors, dtypes, devices and the guard."""

from .. import _shim as shim

__all__ = ["shim"]
