"""After Ctrl-C at any moment, the same work gives the right result and nothing has leaked."""

import gc
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import stress_jobs
from go_support import needs_go
from isolation import STRESS, cap_memory, isolated

pytestmark = needs_go

# A thread of ours could press the key only when it got the GIL.
KEYBOARD = """
import os, signal, sys, time
for delay in sys.stdin:
    time.sleep(float(delay))
    os.kill(int(sys.argv[1]), signal.SIGINT)
"""


def interrupt_each(jobs, presses):
    rng, heard, in_finalizers = np.random.default_rng(0), [], []

    def handler(*_):
        heard.append(True)
        raise KeyboardInterrupt

    def interrupt(name, delay):
        heard.clear()
        earlier = len(in_finalizers)
        try:
            os.write(keyboard.stdin.fileno(), b"%f\n" % delay)
            while not heard:
                jobs[name](rng)
        except KeyboardInterrupt:
            return
        assert len(in_finalizers) > earlier, f"{name} swallowed a KeyboardInterrupt"

    signal.signal(signal.SIGINT, handler)
    # Python drops what a finalizer raises.
    sys.unraisablehook = lambda report: in_finalizers.append(repr(report.exc_value))
    gc.freeze()
    cap_memory()
    before = stress_jobs.settled_memory()
    command = [sys.executable, "-I", "-S", "-c", KEYBOARD, str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as keyboard:
        for name, job in jobs.items():
            for _ in range(presses):
                start = time.monotonic()
                job(rng)
                interrupt(name, rng.uniform(0, time.monotonic() - start))
            job(rng)
    assert set(in_finalizers) <= {"KeyboardInterrupt()"}, set(in_finalizers)
    assert stress_jobs.settled_memory() == before


@isolated
def test_go_objects_callbacks_and_iterators():
    interrupt_each(stress_jobs.go_jobs(), 3000 if STRESS else 60)


@isolated
def test_fast_paths():
    interrupt_each(stress_jobs.fast_path_jobs(), 3000 if STRESS else 60)


@isolated
def test_routines():
    interrupt_each(stress_jobs.routine_jobs([(24, 6), (5000, 8)]), 100 if STRESS else 2)


@isolated
@pytest.mark.stress
def test_routines_on_opencl(opencl):
    interrupt_each(stress_jobs.routine_jobs([(5000, 8)]), 20)
