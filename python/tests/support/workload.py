"""Mixed work that checks its own results, for tests of threads, forks and exit."""

import copy
import gc
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numpy.testing import assert_array_equal

import ndbridge as nd

# Work on the largest gives up the GIL and is spread over cores.
SIZES = [8, 1000, 300_000]


def compute(a, h):
    return a * 3 + a, h * 4


def reduce(a, h):
    return a.sum(), h.sum()


def write_under_pending(a, h):
    pending = a + a
    a[...] = 0
    return pending, h + h


def write_overlapping(a, h):
    a[1:] += a[:-1]
    h[1:] += h[:-1]
    return a, h


def pickle_in_band(a, h):
    return pickle.loads(pickle.dumps(a)), h


def pickle_out_of_band(a, h):
    buffers = []
    header = pickle.dumps(a, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(header, buffers=buffers), h


def deep_copy(a, h):
    return copy.deepcopy(a), h


def share_by_dlpack(a, h):
    nd.from_dlpack(a)[...] = 7
    return a, np.full_like(h, 7)


def borrow_from_numpy(a, h):
    return nd.from_dlpack(h.copy()).to_device(a.device) + a, h + h


def leave_a_cycle(a, h):
    cycle = [a + a]
    cycle.append(cycle)
    return cycle[0], h + h


JOBS = [
    compute,
    reduce,
    write_under_pending,
    write_overlapping,
    pickle_in_band,
    pickle_out_of_band,
    deep_copy,
    share_by_dlpack,
    borrow_from_numpy,
    leave_a_cycle,
]


def go_jobs(m):
    """Returns jobs that call the functions of bench/_go_calls."""

    def double_in_go(a, h):
        return m.Double(m.Double(a + a)), h * 8

    def lend_to_go(a, h):
        assert m.First(h + 0.5) == h[0] + 0.5
        return m.Double(h[::-1]), h[::-1] * 2

    return [double_in_go, lend_to_go]


def check(job, size, rng):
    h = rng.integers(100, size=size)
    got, expected = job(nd.asarray(h), h)
    assert_array_equal(got.numpy(), expected, err_msg=job.__name__)


def check_one(rng, jobs=JOBS):
    check(rng.choice(jobs), rng.choice(SIZES), rng)


def check_all(jobs=JOBS):
    rng = np.random.default_rng(0)
    for job in jobs:
        for size in SIZES:
            check(job, size, rng)


def collect_garbage(rng):
    gc.collect()


def make_go_collect():
    """Leaves several times the garbage at which a new Go runtime first collects, 4 MB."""
    for _ in range(10):
        arrays = [nd.empty(1) for _ in range(5000)]
    assert len(arrays) == 5000


def endless_sum():
    """Would take days, so a test that calls this ends only if it is interrupted."""
    x = nd.asarray(np.linspace(0, 1, 2**12), device="cpu")
    return nd.broadcast_to(x, (2**40, 2**12)).sum().item()


@contextmanager
def in_background(*steps, pause=0.0):
    """Repeats each step(rng) on a thread of its own during a block, and raises their errors."""
    stop = threading.Event()

    def repeat(seed, step):
        rng = np.random.default_rng(seed)
        step(rng)
        while not stop.wait(pause):
            step(rng)

    with ThreadPoolExecutor(len(steps)) as threads:
        running = [threads.submit(repeat, seed, step) for seed, step in enumerate(steps)]
        try:
            yield
        finally:
            stop.set()
    for thread in running:
        thread.result()
