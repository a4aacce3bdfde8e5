"""Fixtures that run a test on every device.

NDBRIDGE_TEST_DEVICES, such as "cpu,gpu", chooses the devices, and NDBRIDGE_STRESS=1 adds the
long runs.
"""

import gc
import os
import subprocess
import sys
import textwrap
from unittest import mock

import hypothesis
import pytest
from drivers import is_cuda, is_llvmpipe

import ndbridge as nd

STRESS = os.environ.get("NDBRIDGE_STRESS") == "1"
NO_OPENCL = "no OpenCL device: install a driver, such as Debian's pocl-opencl-icd"

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=1000 if STRESS else 40
)
hypothesis.settings.load_profile("seeded")

_chosen = os.environ.get("NDBRIDGE_TEST_DEVICES")
# OpenCL starts with no kernel cache, since saving a binary costs PoCL a second compile.
with mock.patch.dict(os.environ, NDBRIDGE_CACHE_DIR=""):
    DEVICES = [nd.Device(name) for name in _chosen.split(",")] if _chosen else nd.devices()
OPENCL = [device for device in DEVICES if device.id != "cpu"]


def pytest_configure(config):
    config.addinivalue_line("markers", "stress: a long run, only under NDBRIDGE_STRESS=1")
    config.addinivalue_line("markers", "not_on_llvmpipe(reason): skipped on Mesa's software device")
    config.addinivalue_line("markers", "not_on_cuda: about OpenCL's own API or language")
    if os.environ.get("CI") == "true" and not _chosen and not OPENCL:
        raise pytest.UsageError(NO_OPENCL)


def pytest_report_header():
    return "devices: " + ", ".join(f"{device.id} ({device.name})" for device in DEVICES)


def pytest_collection_finish():
    # Or each check for leaks would walk every module that the tests import.
    gc.collect()
    gc.freeze()


def pytest_runtest_setup(item):
    if not STRESS and item.get_closest_marker("stress"):
        pytest.skip("a long run: use make stress")
    params = getattr(getattr(item, "callspec", None), "params", {}).values()
    if item.get_closest_marker("not_on_cuda") and any(map(is_cuda, params)):
        pytest.skip("not for a cuda device")
    for mark in item.iter_markers("not_on_llvmpipe"):
        if any(map(is_llvmpipe, item.callspec.params.values())):
            pytest.skip(f"llvmpipe {mark.args[0]}")


@pytest.fixture(params=DEVICES, ids=str)
def device(request):
    """Each device in turn, as the default."""
    with nd.default_device(request.param):
        yield request.param


@pytest.fixture(params=OPENCL or [None], ids=str)
def opencl(request):
    """Each OpenCL device in turn, and any cuda device that was chosen, as the default."""
    if request.param is None:
        pytest.skip(NO_OPENCL)
    with nd.default_device(request.param):
        yield request.param


@pytest.fixture
def cpu():
    """The cpu device, as the default."""
    with nd.default_device("cpu") as device:
        yield device


@pytest.fixture
def no_leaks():
    """Fails a test that leaves device memory alive."""
    gc.collect()
    before = nd.stats()
    yield
    gc.collect()
    after = nd.stats()
    assert (after.live_buffers, after.live_bytes) == (before.live_buffers, before.live_bytes)


@pytest.fixture
def counted():
    """Returns a function that gives the change in nd.stats() since it was last called."""
    last = nd.stats()

    def change():
        nonlocal last
        previous, last = last, nd.stats()
        return type(last)(*(now - then for now, then in zip(last, previous, strict=True)))

    return change


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a new interpreter, with extra settings, and expects it to succeed."""

    def run(program, *args, timeout=120, **settings):
        path = tmp_path / "program.py"
        path.write_text(textwrap.dedent(program))
        done = subprocess.run(
            [sys.executable, path, *map(str, args)],
            env=os.environ | {name: str(value) for name, value in settings.items()},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, f"exit code {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run
