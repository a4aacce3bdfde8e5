"""Ctrl-C is heard during long work, and other signal handlers can live beside Go's."""

import ctypes
import faulthandler
import itertools
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import workload
from isolation import finish, in_fork, isolated, start
from numpy.testing import assert_array_equal

import ndbridge as nd

SPIN = nd.Kernel(
    """
    __kernel void spin(__global uint* runs, uint steps) {
        uint x = runs[1];
        while (steps--) x = x * x + steps;
        runs[0]++;
        runs[1] = x;
    }
    """,
    "spin",
)


def press_ctrl_c(delay=0.03):
    timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    return timer


def interrupt_endless_work():
    a = nd.arange(3, device="cpu")
    pending = a + 1
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c()
            workload.endless_sum()
    assert (a + pending).tolist() == [1, 3, 5]


@isolated
def test_ctrl_c_stops_cpu_work_whichever_device_has_started(device):
    a = nd.asarray([1, 2]) + 1
    nd.evaluate(a)
    before = nd.stats().live_bytes
    interrupt_endless_work()
    assert (a.tolist(), nd.stats().live_bytes) == ([2, 3], before)


@isolated
def test_ctrl_c_in_a_child_forked_by_a_thread():
    nd.empty(1)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(in_fork, interrupt_endless_work).result()


@isolated
def test_a_handler_runs_within_a_call_and_may_use_arrays():
    heard = []

    def handler(*_):
        heard.append((nd.arange(3) + len(heard)).sum().item())
        if len(heard) == 3:
            raise TimeoutError
        press_ctrl_c()

    signal.signal(signal.SIGINT, handler)
    with pytest.raises(TimeoutError):
        press_ctrl_c()
        workload.endless_sum()
    assert heard == [3, 6, 9]
    assert signal.getsignal(signal.SIGINT) is handler


@isolated
@pytest.mark.not_on_llvmpipe("ends the kernel's loop after 65,535 rounds")
@pytest.mark.not_on_cuda
def test_ctrl_c_stops_the_wait_for_an_opencl_kernel(opencl):
    runs = nd.asarray([0, 0], dtype=nd.uint32)
    SPIN(1, runs, 1)
    nd.evaluate(runs)
    SPIN(1, runs, 500_000_000)
    # Were the first heard only when the kernel ends, the others would find no wait.
    for wait in (nd.evaluate, np.asarray, nd.evaluate):
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c(0.003)
            wait(runs)
    assert runs.numpy()[0] == 2


@isolated
def test_ctrl_c_during_transfers(device):
    h = np.arange(2**23)
    a = nd.asarray(h)
    before = nd.stats().live_bytes
    transfers = [lambda: nd.asarray(h), a.numpy, lambda: pickle.dumps(a, protocol=5)]
    for transfer, delay in itertools.product(transfers, [0.001, 0.004, 0.01]):
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c(delay)
            while True:
                transfer()
    assert_array_equal(a.numpy(), h)
    assert nd.stats().live_bytes == before


@isolated
def test_a_write_happens_once_when_the_handler_returns(device):
    heard = []
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    a = nd.asarray(np.zeros(2**22, np.int64))
    writes = 0
    for presses in range(1, 11):
        press_ctrl_c(0.001 * presses)
        while len(heard) < presses:
            a += 1
            nd.evaluate(a)
            writes += 1
    assert_array_equal(np.unique(a.numpy()), [writes])


@isolated
def test_an_interrupted_write_is_whole_or_absent(device):
    a = nd.asarray(np.zeros(2**22, np.int64))
    for presses in range(1, 11):
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c(0.001 * presses)
            while True:
                a += 1
                nd.evaluate(a)
        h = a.numpy()
        assert h.min() == h.max()


@isolated
def test_an_ignored_ctrl_c_stays_ignored(device):
    a = nd.asarray(np.ones(2**22, np.int64))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    timer = press_ctrl_c()
    while timer.is_alive():
        assert a.sum().item() == a.size


def compute_until_killed(number, device):
    nd.evaluate(nd.asarray([1, 2]) + 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Timer(0.03, os.kill, [os.getpid(), number]).start()
    workload.endless_sum()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_without_a_handler_ends_the_process(device, number):
    finish(start(compute_until_killed, number=number, device=device), exit_code=-number)


@isolated
def test_work_goes_on_under_a_timer_signal(device):
    heard = []
    signal.signal(signal.SIGALRM, lambda *_: heard.append(True))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    while len(heard) < 50:
        workload.check_all()
    signal.setitimer(signal.ITIMER_REAL, 0)


@isolated
def test_faulthandler_enabled_late(device):
    a = nd.asarray([1, -(2**63)])
    faulthandler.enable()
    workload.check_all()
    workload.make_go_collect()
    # Hardware traps on these, and the handler would now make a trap fatal.
    assert (a // nd.asarray([0, -1])).tolist() == [0, -(2**63)]
    with pytest.raises(IndexError):
        a[nd.asarray([10**9])].numpy()
    faulthandler.disable()
    workload.check_all()


@isolated
def test_ctrl_c_that_lands_on_a_thread_of_gos_is_heard():
    """The kernel picks another thread if Go has the main one's signals blocked for a moment."""
    nd.evaluate(nd.ones(2**22) + 1)
    others = {int(task.name) for task in Path("/proc/self/task").iterdir()} - {os.getpid()}
    # PyDLL keeps the GIL, whose return would make Python look for signals.
    tgkill = ctypes.PyDLL(None).tgkill
    with pytest.raises(KeyboardInterrupt):
        tgkill(os.getpid(), max(others), signal.SIGINT)
        end = time.monotonic() + 10
        while time.monotonic() < end:
            pass
