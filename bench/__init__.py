"""Benchmarks that time ndbridge beside its peers, in one run: ``python -m bench``."""
