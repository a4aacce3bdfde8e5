"""The process exits cleanly whatever is going on: `isolated` wants code 0 and an empty stderr."""

import atexit
import threading

import numpy as np
import pytest
import workload
from isolation import STRESS, finish, isolated, start

import ndbridge as nd

left_alive = []


@isolated
def test_with_work_pending_and_queued(device):
    a = nd.asarray(np.arange(2**20))
    for _ in range(50):
        a += 1
    left_alive.extend([a, a * 3 + a, a.sum()])


@isolated
def test_with_exports_and_loans_alive(device):
    a, on_cpu = nd.asarray([1, 2]), nd.asarray([1, 2], device="cpu")
    left_alive.extend([a.__dlpack__(), a.__dlpack__(max_version=(1, 0)), nd.from_dlpack(a)])
    left_alive.extend([np.from_dlpack(on_cpu), nd.from_dlpack(np.ones(3)) + 1, left_alive])


@isolated
@pytest.mark.parametrize("seed", range(50 if STRESS else 2))
def test_with_daemon_threads_running(device, seed):
    started = threading.Barrier(5)

    def work(rng):
        workload.check_one(rng)
        started.wait()
        while True:
            workload.check_one(rng)

    for rng in np.random.default_rng(seed).spawn(4):
        threading.Thread(target=work, args=[rng], daemon=True).start()
    started.wait()
    workload.check_one(np.random.default_rng(seed))


@isolated
def test_with_a_daemon_thread_in_endless_work():
    thread = threading.Thread(target=workload.endless_sum, daemon=True)
    thread.start()
    thread.join(0.2)
    assert thread.is_alive()


def use_arrays_while_exiting(device):
    class Late:
        def __del__(self):
            print((a + 3).tolist())

    a = nd.asarray([0, 1])
    atexit.register(lambda: print((a + 1).tolist()))
    left_alive.append(Late())


def test_arrays_work_in_exit_handlers_and_finalizers(device):
    assert finish(start(use_arrays_while_exiting, device=device)) == "[1, 2]\n[3, 4]\n"
