"""Eight threads work on everything at once while both collectors run, and the process forks."""

import collections
import functools
import gc
import time
import warnings

import numpy as np
import stress_jobs
import workload
from go_support import ZOO, needs_go
from isolation import STRESS, STRESS_SECONDS, cap_memory, in_fork, isolated, process_bytes

import ndbridge as nd

pytestmark = needs_go
THREADS, MIB = 8, 2**20
SECONDS, FORKS = (STRESS_SECONDS, 100) if STRESS else (3, 2)
# Work on the second gives up the GIL and is spread over cores.
SHAPES = [(24, 6), (9000, 8)] if STRESS else [(24, 6)]


def work_in_child(inherited):
    rng = np.random.default_rng(0)
    for job in [*inherited, *stress_jobs.go_jobs().values()]:
        job(rng)


@isolated
def test_results_stay_right_and_memory_flat():
    m = nd.go.load(ZOO)
    go, fast = stress_jobs.go_jobs(), stress_jobs.fast_path_jobs()
    routines = stress_jobs.routine_jobs(SHAPES)
    families = {"Go": go, "fast paths": fast, "routines": routines}
    done = [collections.Counter() for _ in range(THREADS)]
    gc.freeze()  # Or walking the imported modules would take most of the time.
    cap_memory()

    def work(counts, rng):
        for family, jobs in families.items():
            jobs[rng.choice(list(jobs))](rng)
            counts[family] += 1

    before, resident = stress_jobs.settled_memory(), []
    workers = [functools.partial(work, counts) for counts in done]
    collectors = workload.collect_garbage, lambda _: m.Living()
    with workload.in_background(*collectors, pause=0.02), workload.in_background(*workers):
        for _ in range(100):
            time.sleep(SECONDS / 100)
            resident.append(process_bytes("VmRSS"))
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        for index in range(FORKS):
            some_routines = list(routines.values())[index % 10 :: 10]
            in_fork(functools.partial(work_in_child, [*fast.values(), *some_routines]))

    assert stress_jobs.settled_memory() == before
    # Caches fill and drain, so a leak shows as a floor above the early peaks.
    quarters = np.array_split(np.array(resident) // MIB, 4)
    print(dict(sum(done, collections.Counter())), f"in {SECONDS:.0f} s and {FORKS} forks")
    print("resident MiB by quarter:", [f"{part.min()} to {part.max()}" for part in quarters])
    assert quarters[-1].min() - quarters[0].max() < 32
