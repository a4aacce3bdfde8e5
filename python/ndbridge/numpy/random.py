"""The names of ``numpy.random``, over ``ndbridge.random``."""

import numpy as _numpy

from ._names import install as _install

_install(globals(), _numpy.random)
