"""Runs tests that fork, signal, exit or set limits in an interpreter of their own."""

import functools
import os
import pickle
import resource
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from drivers import MESA_WARNING

STRESS = os.environ.get("NDBRIDGE_STRESS") == "1"
STRESS_SECONDS = float(os.environ.get("NDBRIDGE_STRESS_SECONDS", "600"))
PATIENCE = 3600 + STRESS_SECONDS if STRESS else 150

_CALL = """
import importlib, inspect, os, pickle, signal, sys
# A shell's background job starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path[:0] = sys.argv[1].split(os.pathsep)
function = inspect.unwrap(getattr(importlib.import_module(sys.argv[2]), sys.argv[3]))
function(**pickle.loads(bytes.fromhex(sys.argv[4])))
"""


def start(function, settings=None, /, **arguments):
    """Starts a test module's function, by default on the device among its arguments, or cpu."""
    device = arguments.get("device") or arguments.get("opencl") or "cpu"
    folders = (Path(file).parent for file in (sys.modules[function.__module__].__file__, __file__))
    call = [os.pathsep.join(map(str, folders)), function.__module__, function.__name__]
    return subprocess.Popen(
        [sys.executable, "-c", _CALL, *call, pickle.dumps(arguments).hex()],
        env=os.environ | {"NDBRIDGE_DEVICE": str(device)} | (settings or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    )


def finish(process, exit_code=0):
    """Returns what a process printed. It must end, with that code and nothing on stderr."""
    with process:
        try:
            printed, errors = process.communicate(timeout=PATIENCE)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # Its children may be what hangs.
            raise
    assert process.returncode == exit_code, f"exit code {process.returncode}\n{errors}"
    assert not errors.replace(MESA_WARNING, ""), errors
    return printed


def isolated(test):
    """Makes a test run in a new interpreter. Its arguments must pickle."""

    @functools.wraps(test)
    def run(**arguments):
        print(finish(start(test, **arguments)))

    return run


def in_fork(check):
    """Runs a function in a forked child, and fails if it does."""
    child = os.fork()
    if child == 0:
        try:
            check()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert exit_code == 0, f"the child's exit code is {exit_code}"


def process_bytes(field):
    """Returns a line of /proc/self/status, such as VmRSS."""
    lines = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(lines[field].split()[0]) * 1024


def cap_memory(more=2**31):
    """Makes a runaway test fail, and spares the machine. Threads' whole stacks count."""
    cap, hard = process_bytes("VmData") + more, resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(
        resource.RLIMIT_DATA, (cap if hard == resource.RLIM_INFINITY else min(cap, hard), hard)
    )
