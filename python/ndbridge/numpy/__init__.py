"""NumPy's dispatch protocols.

``_ufuncs`` and ``_functions`` answer NumPy. They try the device first, from the tables that the
other modules fill, and leave whatever it cannot do to the host.
"""
