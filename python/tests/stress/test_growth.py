"""At ten times the size, or ten times the calls, nothing grows faster than the job needs.

The quick form counts launches and bytes. Only the long one reads a clock, and compares
the processor's time of a routine with its own at a tenth of the size.
"""

import gc
import sys
import time
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest
import stress_jobs
from go_support import needs_go
from isolation import STRESS, cap_memory, isolated, process_bytes
from routine_table import CUBIC, ROUTINES, matrix

import ndbridge as nd

MIB = 2**20
LONG, SIDE = (1_000_000, 1000) if STRESS else (20_000, 100)
SHAPES = {
    "tall": [(LONG // 10, 3), (LONG, 3)],
    "wide": [(3, LONG // 10), (3, LONG)],
    "square": [(round(SIDE / 10**0.5),) * 2, (SIDE, SIDE)],
}
MOST_COPIES = 32  # of the operand, at once


class Cost(NamedTuple):
    seconds: float
    launches: int
    bytes: int


def cost_of(routine, x):
    before, start = nd.stats(reset_peak=True), time.process_time()
    tracemalloc.start()  # which sees NumPy's arrays too
    result = routine(x)
    nd.evaluate(*(result if isinstance(result, tuple) else [result]))
    on_host = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds, after = time.process_time() - start, nd.stats()
    launches = after.kernels_launched - before.kernels_launched
    return Cost(seconds, launches, after.peak_bytes - before.live_bytes + on_host)


@isolated
@pytest.mark.parametrize("form", SHAPES)
def test_ten_times_the_size(form):
    cap_memory()  # which holds Go's heap to account too
    small, large = map(matrix, SHAPES[form])
    faults = []
    for name, routine in ROUTINES.items():
        routine(matrix((6, 3)))  # Imports what it needs.
        tenth, whole = cost_of(routine, small), cost_of(routine, large)
        need = 10**1.5 if form == "square" and name in CUBIC else 10
        # A logarithm and the caches take up to a factor of four. A square would take ten.
        for _ in range(3 * STRESS):
            if whole.seconds <= 4 * need * max(tenth.seconds, 0.005):
                break
            whole = cost_of(routine, large)
        else:
            faults += [f"{name} is slow: {tenth}, then {whole}"] * STRESS
        if whole.launches > 3 * tenth.launches + 20:
            faults.append(f"{name} launches too much: {tenth}, then {whole}")
        if whole.bytes > MOST_COPIES * large.nbytes + MIB:
            faults.append(f"{name} holds {whole.bytes / large.nbytes:.0f} times its operand")
        nd.empty_pool()
    assert not faults, "\n".join(faults)


FAMILIES = {
    "go": (stress_jobs.go_jobs, 1000, 10),
    "fast paths": (stress_jobs.fast_path_jobs, 3000, 30),
    "routines": (lambda: stress_jobs.routine_jobs([(24, 6)]), 100, 1),
}


@needs_go
@isolated
@pytest.mark.parametrize("family", FAMILIES)
def test_ten_times_the_calls(family):
    make_jobs, long_rounds, quick_rounds = FAMILIES[family]
    jobs, rng = make_jobs().values(), np.random.default_rng(0)
    rounds = long_rounds if STRESS else quick_rounds
    gc.freeze()
    cap_memory()

    def repeat(count):
        start = time.process_time()
        for _ in range(count):
            for job in jobs:
                job(rng)
        seconds, live = time.process_time() - start, stress_jobs.settled_memory()
        return seconds, live, sys.getallocatedblocks(), process_bytes("VmRSS")

    seconds, live, objects, resident = zip(repeat(rounds), repeat(10 * rounds), strict=True)
    print(f"{seconds=} {objects=} {resident=}")
    assert live[1] == live[0]
    assert objects[1] - objects[0] < 2000
    assert resident[1] - resident[0] < 32 * MIB
    assert not STRESS or seconds[1] < 20 * seconds[0]


@isolated
def test_more_quantiles_than_fit_are_refused():
    cap_memory(2**30)
    counts_differ = np.where(np.tri(1000), 1.0, np.nan)
    with pytest.raises(MemoryError):
        np.nanquantile(nd.asarray(counts_differ), np.linspace(0, 1, 10**5), axis=1)
