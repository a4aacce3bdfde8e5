"""The names and rules of ``numpy.linalg``, over ``ndbridge.linalg``."""

import numpy as _numpy

from ._names import install as _install

_install(globals(), _numpy.linalg)
