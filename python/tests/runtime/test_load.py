"""Long and concurrent use gives right values in flat memory."""

import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import workload
from go_support import load_bench_calls
from isolation import STRESS, STRESS_SECONDS, finish, isolated, process_bytes, start
from numpy.testing import assert_array_equal

import ndbridge as nd

THREADS = 8
# Caches fill for the first five or so, or ten where kernels compile. The first quarter covers that.
LEAST_ROUNDS = 24
MIB = 2**20


def live():
    gc.collect()
    stats = nd.stats()
    return stats.live_buffers, stats.live_bytes


@isolated
@pytest.mark.not_on_llvmpipe("takes milliseconds for each of many thousand launches")
def test_temporaries_are_freed(device):
    a = nd.asarray(np.arange(100))

    def churn(count):
        for i in range(count):
            temporary = (a + i)[1:]
            if i % 10 == 0:
                nd.evaluate(temporary)
        assert temporary[0].item() == count

    churn(20_000)
    before, resident = live(), process_bytes("VmRSS")
    churn(1_000_000 if STRESS else 100_000)
    assert live() == before
    assert process_bytes("VmRSS") - resident < 16 * MIB


@isolated
@pytest.mark.not_on_llvmpipe("takes milliseconds for each of many thousand launches")
def test_eight_threads_work_while_a_ninth_collects(device):
    totals = nd.asarray(np.zeros((THREADS + 1, 1000), np.int64))
    calls = load_bench_calls()
    jobs = workload.JOBS + (workload.go_jobs(calls) if calls else [])
    gc.freeze()  # Or walking the imported modules would take most of the time.

    def work(row, seed):
        rng = np.random.default_rng([row, seed])
        for _ in range(25):
            workload.check_one(rng, jobs)
            totals[row] += 1
            last_row = totals[-1]
            last_row += 1

    workload.check_all(jobs)
    before, resident = live(), []
    end = time.monotonic() + (STRESS_SECONDS if STRESS else 0)
    rounds = LEAST_ROUNDS if device.id == "cpu" else 2 * LEAST_ROUNDS
    with workload.in_background(workload.collect_garbage, pause=0.001):
        while len(resident) < rounds or time.monotonic() < end:
            with ThreadPoolExecutor(THREADS) as threads:
                list(threads.map(work, range(THREADS), [len(resident)] * THREADS))
            resident.append(process_bytes("VmRSS"))

    steps = 25 * len(resident)
    assert_array_equal(totals.numpy().T, [[steps] * THREADS + [steps * THREADS]] * 1000)
    assert live() == before
    # Caches fill and drain, so a leak shows as a floor above the early peaks.
    early, late = np.array_split(resident, 4)[::3]
    print(f"{steps * THREADS} jobs, {'with' if calls else 'without'} Go calls")
    print(f"resident MiB: {early.max() // MIB} then {late.min() // MIB}")
    assert late.min() - early.max() < 64 * MIB


def test_a_reader_never_sees_half_a_write(device):
    a = nd.asarray(np.zeros(300_000, np.int64))

    def write(rng):
        a[...] = int(rng.integers(100))

    with workload.in_background(write, write, pause=0.0005):
        for _ in range(50):
            seen = (a + a).numpy()
            assert seen.min() == seen.max()


def race_to_start(name):
    barrier = threading.Barrier(THREADS)

    def start_and_use(_):
        barrier.wait()
        a = nd.asarray([1, 2], device=name) + 1
        return a.tolist(), a.device

    with ThreadPoolExecutor(THREADS) as threads:
        results = list(threads.map(start_and_use, range(THREADS)))
    assert results == [([2, 3], nd.Device(name))] * THREADS


def test_threads_race_to_start_the_core(device):
    finish(start(race_to_start, name=device.id))
