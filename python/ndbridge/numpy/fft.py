"""The names and rules of ``numpy.fft``, over ``ndbridge.fft``."""

import numpy as _numpy

from ._names import install as _install

_install(globals(), _numpy.fft)
