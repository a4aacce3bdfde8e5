"""An array's ``flags``."""

from .._runtime.core import runtime
from .._shim import Handle, store_views

_KEYS = {
    **dict.fromkeys(("A", "ALIGNED"), "aligned"),
    **dict.fromkeys(("C", "C_CONTIGUOUS", "CONTIGUOUS"), "c_contiguous"),
    **dict.fromkeys(("F", "F_CONTIGUOUS", "FORTRAN"), "f_contiguous"),
    "FNC": "fnc",
    "FORC": "forc",
    **dict.fromkeys(("O", "OWNDATA"), "owndata"),
    **dict.fromkeys(("W", "WRITEABLE"), "writeable"),
}


class Flags:
    """How an array lies in memory, and whether it may be written."""

    __slots__ = ("_array",)

    def __init__(self, array: Handle) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return bool(runtime.flags(self._array)[0])

    @property
    def f_contiguous(self) -> bool:
        return bool(runtime.flags(self._array)[1])

    contiguous, fortran, aligned = c_contiguous, f_contiguous, True

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        """False for a view, and for an array over borrowed memory."""
        return bool(runtime.flags(self._array)[3])

    @property
    def writeable(self) -> bool:
        """Whether the array, and views made of it from now on, may be written."""
        return bool(runtime.flags(self._array)[2])

    @writeable.setter
    def writeable(self, value: bool) -> None:
        if value and self._array._hash is not None:
            raise ValueError("cannot make a hashed scalar writeable: copy it first")
        store_views(self._array)
        runtime.set_writable(self._array, bool(value))

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _KEYS[key]))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _KEYS[key], value)

    def __repr__(self) -> str:
        names = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE")
        return "".join(f"  {name} : {self[name]}\n" for name in names)
