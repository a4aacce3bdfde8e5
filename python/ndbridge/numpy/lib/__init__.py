"""``numpy.lib``, with a ``stride_tricks`` that views device arrays."""

from numpy.lib import *  # noqa: F403

from . import stride_tricks as stride_tricks  # type: ignore[no-redef]
