"""Measurements of labelled regions."""

from __future__ import annotations

from typing import Any

from .._api.creation import arange
from .._array import Array, coerce
from .._runtime.core import ArrayLike, as_scalar, baseclass
from .._runtime.errors import warn_user


def _measured(
    name: str, input: ArrayLike, labels: ArrayLike | None, index: ArrayLike | None
) -> Array:
    x = coerce(input, labels, index)
    if labels is None and index is not None:
        warn_user("ignoring index because there are no labels", UserWarning)
        index = None
    if isinstance(index, range):
        index = arange(index.start, index.stop, index.step, device=x.device)
    regions = tuple(None if given is None else coerce(given, x) for given in (labels, index))
    result: Array = getattr(baseclass, name)(x, regions)
    return as_scalar(result)


def sum_labels(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """Add the elements that have each label in ``index``, or else any positive label.

    >>> nd.ndimage.sum_labels(nd.asarray([1, 2, 4, 8]), [1, 1, 0, 2], [1, 2]).tolist()
    [3.0, 8.0]
    """
    return _measured("sum_labels", input, labels, index)


def mean(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Array:
    """Average the elements that have each label in ``index``, or else any positive label.

    >>> nd.ndimage.mean(nd.asarray([1, 2, 4, 8]), [1, 1, 0, 2], [1, 2]).tolist()
    [1.5, 8.0]
    """
    return _measured("mean_labels", input, labels, index)


def center_of_mass(
    input: ArrayLike, labels: ArrayLike | None = None, index: ArrayLike | None = None
) -> Any:
    """Give a region's centre as a tuple of host numbers, or a list of those for several regions.

    >>> nd.ndimage.center_of_mass(nd.asarray([[0, 0, 0], [0, 1, 3]]))
    (1.0, 1.75)
    """
    centers = _measured("center_of_mass", input, labels, index)
    return tuple(centers.tolist()) if centers.ndim == 1 else list(map(tuple, centers.tolist()))
