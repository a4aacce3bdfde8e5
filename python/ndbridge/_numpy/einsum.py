"""NumPy's ``einsum``, as diagonals, sums and matrix products."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

import numpy as np

import ndbridge as nd

from .._convert import coerce_all
from .._core import Array, ArrayLike
from .._dtypes import DTypeLike
from .._out import deliver
from .table import implements, require

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")
_ELLIPSIS_LABELS = "".join(map(chr, range(256, 256 + 64)))


class _Term(NamedTuple):
    array: Array
    labels: str

    def arranged(self, labels: str) -> Array:
        return nd.permute_dims(self.array, tuple(map(self.labels.index, labels)))

    def summed(self, needed: str) -> _Term:
        """Sum over the labels that nothing else needs."""
        axes = tuple(i for i, label in enumerate(self.labels) if label not in needed)
        if not axes:
            return self
        return _Term(nd.sum(self.array, axes, self.array.dtype), _among(self.labels, needed))


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _parse(subscripts: str, arrays: list[Array]) -> tuple[list[str], str]:
    """Return a label for each axis of the operands and the result. NumPy reports any mistake."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    written = inputs.split(",")
    require(len(written) == len(arrays), "these subscripts")
    require(all(map(_TERM.fullmatch, [*written, output])), "these subscripts")
    spans = [x.ndim - len(w) + 3 if "..." in w else 0 for w, x in zip(written, arrays, strict=True)]
    dots = _ELLIPSIS_LABELS[: max(spans)]
    terms = [w.replace("...", dots[len(dots) - n :]) for w, n in zip(written, spans, strict=True)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    output = output.replace("...", dots)
    require([len(term) for term in terms] == [x.ndim for x in arrays], "these subscripts")
    require(set(dots) <= set(output) <= set("".join(terms)), "these subscripts")
    require(len(set(output)) == len(output), "these subscripts")
    return terms, output


def _distinct(array: Array, labels: str, extents: dict[str, int]) -> _Term:
    """Take the diagonal of repeated labels, and broadcast to their extents."""
    while repeated := next((label for label in labels if labels.count(label) > 1), None):
        first = labels.index(repeated)
        second = labels.index(repeated, first + 1)
        require(array.shape[first] == array.shape[second], "a diagonal of unequal axes")
        array = array.diagonal(0, first, second)
        labels = labels.replace(repeated, "", 2) + repeated
    shape = tuple(extents[label] for label in labels)
    return _Term(array if array.shape == shape else nd.broadcast_to(array, shape), labels)


def _contract(a: _Term, b: _Term, needed: str, extents: dict[str, int]) -> _Term:
    a, b = a.summed(needed + b.labels), b.summed(needed + a.labels)
    shared = _among(a.labels, b.labels)
    batch = _among(shared, needed)
    inner, rows, columns = (
        "".join(label for label in labels if label not in others)
        for labels, others in ((shared, batch), (a.labels, shared), (b.labels, shared))
    )

    def stacked(term: _Term, *groups: str) -> Array:
        shape = [math.prod(extents[label] for label in group) for group in groups]
        return term.arranged("".join(groups)).reshape(shape)

    left, right = stacked(a, batch, rows, inner), stacked(b, batch, inner, columns)
    if not inner:
        product = left * right
    elif rows or columns:
        product = left @ right
    else:
        product = nd.sum(left * right.mT, -1, left.dtype)
    labels = batch + rows + columns
    return _Term(product.reshape([extents[label] for label in labels]), labels)


@implements
def einsum(
    subscripts: Any,
    *operands: ArrayLike,
    out: Any = None,
    dtype: DTypeLike | None = None,
    order: str = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> Array:
    require(isinstance(subscripts, str) and order == "K", "lists of axes, or order=")
    arrays = coerce_all(operands)
    labels, output = _parse(subscripts, arrays)
    if dtype is None:
        common = nd.result_type(*arrays, *([] if out is None else [out]))
        require(casting not in ("no", "equiv"), f"casting={casting!r}")
        arrays = [x.astype(common, copy=False) for x in arrays]
    else:
        require(all(np.can_cast(x.dtype, dtype, casting) for x in arrays), "this cast")
        arrays = [x.astype(dtype, copy=False) for x in arrays]
    require(out is None or out.dtype == arrays[0].dtype, "out= of another dtype")
    extents: dict[str, int] = {}
    for x, term in zip(arrays, labels, strict=True):
        for label, extent in zip(term, x.shape, strict=True):
            (extents[label],) = nd.broadcast_shapes((extents.get(label, 1),), (extent,))
    result, *rest = (_distinct(x, term, extents) for x, term in zip(arrays, labels, strict=True))
    while rest:
        # The operand with most in common goes next, so that no needless outer product is made.
        overlaps = [len(_among(term.labels, result.labels)) for term in rest]
        other = rest.pop(overlaps.index(max(overlaps)))
        result = _contract(result, other, output + "".join(term.labels for term in rest), extents)
    return deliver(result.summed(output).arranged(output), out)
