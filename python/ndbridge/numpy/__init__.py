"""NumPy's namespace, with arrays on the default device: ``import ndbridge.numpy as np``.

``_namespace`` makes each name on first use. ``_ufuncs`` and ``_functions`` run a call, whether it
comes from here or from NumPy's dispatch. They try the device first, from the tables that the other
modules fill, and leave whatever it cannot do to the host.
"""

import numpy as _numpy

from ._names import install as _install

__version__ = _numpy.__version__  # which programs compare to learn what NumPy's rules are

_install(globals(), _numpy)
