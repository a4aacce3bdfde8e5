"""Runs python/setup.py, without which a build from here would hold no binaries."""

import runpy

runpy.run_path("python/setup.py", run_name="__main__")
