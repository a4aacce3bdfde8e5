"""Support for Dask, which calls in through entry points and ``__dask_tokenize__``.

Dask imports this package while it is itself half imported, so only ``backend``
may import Dask at the top.
"""
