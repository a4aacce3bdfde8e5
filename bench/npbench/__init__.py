"""Times NPBench's programs beside their peers.

ndbridge runs each NumPy program unchanged, with ``np`` bound to ``ndbridge.numpy``. Its peer is
NumPy, and on a GPU also NPBench's ports to CuPy and to ``jax.jit``, where those are installed.
"""
