"""A forked child gets a new Go core, keeps cpu arrays, and loses an OpenCL that had started."""

import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import workload
from isolation import STRESS, finish, in_fork, isolated, start
from numpy.testing import assert_array_equal
from reference import export

import ndbridge as nd


def churn_and_double(a):
    warnings.filterwarnings("ignore", "(OpenCL|CUDA) does not work")
    workload.make_go_collect()
    return a * 2


@isolated
def test_pool_after_heavy_use(device):
    workload.check_all()
    workload.make_go_collect()
    hosts = [np.arange(size) for size in workload.SIZES]
    warnings.filterwarnings("ignore", "(OpenCL|CUDA) does not work")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map(churn_and_double, map(nd.asarray, hosts))
    for result, h in zip(results, hosts, strict=True):
        assert result.device == device
        assert_array_equal(result.numpy(), h * 2)


def collect_in_a_child():
    nd.empty(1)

    def child():
        print("child", file=sys.stderr, flush=True)
        workload.make_go_collect()
        workload.check_all()

    in_fork(child)


def test_the_childs_go_collects_garbage():
    with start(collect_in_a_child, {"GODEBUG": "gctrace=1"}) as process:
        trace = process.communicate(timeout=120)[1]
    assert process.returncode == 0, trace
    assert "gc 2 @" in trace.partition("child")[2]


@isolated
@pytest.mark.parametrize("size", [12, 1_200_000])
def test_a_child_inherits_cpu_arrays_as_its_own(size):
    h = np.arange(size).reshape(3, -1)
    a = nd.asarray(h)
    view, pending, element, unset = a.T[::-2], a * 2 + 1, a[1, 1], nd.zeros(size)

    def child():
        assert_array_equal(view.numpy(), h.T[::-2])
        before = a + 0
        view[...] = -1
        assert_array_equal(before.numpy(), h)
        assert_array_equal(pending.numpy(), h * 2 + 1)
        assert element.item() == h[1, 1]
        h.T[::-2] = -1
        assert_array_equal(a.numpy(), h)
        assert not unset.numpy().any()

    in_fork(child)
    assert_array_equal(a.numpy(), h)
    assert_array_equal(pending.numpy(), h * 2 + 1)


@isolated
def test_a_child_inherits_every_property():
    class Tagged(nd.Array):
        pass

    frozen = nd.arange(3)
    frozen.flags.writeable = False
    arrays = [
        frozen,
        frozen[1:],
        nd.broadcast_to(nd.arange(3), (2, 3)),
        nd.arange(3).view(Tagged),
        nd.empty((3, 0)),
        nd.asarray(2j),
        nd.ones((2, 3), dtype=nd.float16, order="F"),
        nd.ones(3, memory_kind="shared"),
        nd.ones(3, memory_kind="host"),
        nd.ones(3, device=nd.Device("cpu", fp64=False)),
    ]

    def describe():
        return [
            (type(a), a.tolist(), a.dtype, a.strides, a.device, a.memory_kind, a.flags.writeable)
            for a in arrays
        ]

    def child():
        assert describe() == in_parent
        with pytest.raises(ValueError, match="read-only"):
            frozen[0] = 1
        with pytest.raises(ValueError, match="read-only"):
            arrays[1].flags.writeable = True
        frozen.flags.writeable = True
        frozen[0] = 1

    in_parent = describe()
    in_fork(child)


@isolated
def test_copies_stay_apart_in_a_child():
    a = nd.arange(3)
    twin = a.copy()

    def child():
        a[0] = 9
        assert twin.tolist() == [0, 1, 2]

    in_fork(child)


@isolated
def test_memory_shared_with_numpy_stays_shared_in_a_child():
    host, a = np.zeros(3), nd.zeros(3)
    held = [nd.asarray(host, copy=False), export(a)]

    def child():
        before = held[0] + a
        host[0] = held[1][1] = 5
        assert (held[0] + a).tolist() == [5, 5, 0]
        held.clear()
        gc.collect()
        assert (before.tolist(), a.tolist()) == ([0, 0, 0], [0, 5, 0])

    in_fork(child)


@isolated
def test_a_child_drops_arrays_before_and_after_its_core_starts():
    arrays = [nd.full(1000, i) for i in range(30)]

    def child():
        del arrays[:10]
        fresh = [nd.full(1000, -1) for _ in range(30)]
        del arrays[:10]
        fresh += [nd.full(1000, -1) for _ in range(30)]
        nd.evaluate(*fresh)
        assert [a.sum().item() for a in arrays] == [1000 * i for i in range(20, 30)]
        arrays.clear()
        fresh.clear()
        assert nd.stats().live_bytes == 0

    in_fork(child)


@isolated
@pytest.mark.parametrize("idle", [(), (1,), (1, 2)], ids=["all-work", "one-idle", "two-idle"])
def test_descendants_inherit_from_every_ancestor(idle):
    made = {0: nd.full(3, 0)}

    def descend(depth):
        if depth not in idle:
            made[depth] = made[0] + depth
            assert all(a.tolist() == [value] * 3 for value, a in made.items())
        if depth < 4:
            in_fork(lambda: descend(depth + 1))

    in_fork(lambda: descend(1))


@isolated
def test_a_thread_forks():
    a = nd.arange(3) + 1

    def child():
        assert a.tolist() == [1, 2, 3]
        workload.check_all()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(in_fork, child).result()


@isolated
def test_a_child_exits_in_the_ordinary_way(device):
    a = nd.asarray([1, 2]) + 1
    for uses_core in (False, True):
        child = os.fork()
        if child == 0:
            sys.exit(nd.asarray(0, device="cpu").item() if uses_core else 0)
        assert os.waitpid(child, 0)[1] == 0
    assert a.tolist() == [2, 3]


@isolated
def test_a_busy_parent_forks(device):
    kept = nd.arange(1000, device="cpu")

    def child():
        assert pending.sum().item() == 499_500 + 1000 * count
        nd.set_default_device("cpu")
        workload.check(workload.compute, 300_000, np.random.default_rng(count))

    workload.check_all()
    with workload.in_background(*[workload.check_one] * 3):
        for count in range(1000 if STRESS else 20):
            pending = kept + count
            in_fork(child)


@isolated
def test_a_subprocess_leaves_the_parent_working(device):
    a = nd.asarray([1, 2]) + 1
    subprocess.run(["true"], check=True)
    subprocess.run(["true"], check=True, preexec_fn=lambda: None)
    assert a.tolist() == [2, 3]


@isolated
def test_inherited_opencl_arrays_name_spawn(opencl):
    held = [nd.asarray([1, 2])]
    uses = [np.asarray, pickle.dumps, nd.evaluate, nd.sum, lambda a: a + 1, lambda a: a[0]]

    def child():
        for use in uses:
            with pytest.raises(RuntimeError, match="spawn"):
                use(held[0])
        with pytest.raises(RuntimeError, match="spawn"):
            nd.asarray([1], device=opencl)
        held.clear()
        assert nd.asarray([1], device="cpu").tolist() == [1]

    in_fork(child)
    assert held[0].tolist() == [1, 2]


@isolated
@pytest.mark.parametrize("chosen_by", ["setting", "call", "block"])
def test_an_opencl_default_gives_way_with_one_warning(opencl, chosen_by):
    pickled = pickle.dumps(nd.asarray([1, 2], device=opencl))

    def child():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            arrays = [pickle.loads(pickled), pickle.loads(pickled), nd.asarray([1, 2])]
        assert [(a.device.id, a.tolist()) for a in arrays] == [("cpu", [1, 2])] * 3
        assert ["spawn" in str(warning.message) for warning in caught] == [True]
        assert caught[0].filename == __file__

    if chosen_by == "call":
        nd.set_default_device(opencl)
    if chosen_by == "block":
        with nd.default_device(opencl):
            in_fork(child)
    else:
        in_fork(child)


def use_opencl_in_a_child(name, parent_uses_cpu):
    inherited = nd.arange(3) if parent_uses_cpu else np.arange(3)

    def child():
        a = nd.asarray(inherited, device=name)
        assert (a.device.id, (a + 1).tolist()) == (name, [1, 2, 3])

    in_fork(child)
    child()


@pytest.mark.parametrize("parent_uses_cpu", [False, True])
def test_a_child_may_be_the_first_to_start_opencl(opencl, parent_uses_cpu):
    finish(start(use_opencl_in_a_child, name=opencl.id, parent_uses_cpu=parent_uses_cpu))


def test_a_fork_waits_for_another_threads_lapack():
    # More of OpenBLAS's spinning workers would take minutes on a busy machine.
    finish(start(fork_beside_lapack, {"OPENBLAS_NUM_THREADS": "2"}))


def fork_beside_lapack():
    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
    a = nd.asarray(np.random.default_rng(0).random((300, 300)))
    expected, rounds = nd.linalg.inv(a @ a).numpy(), []

    def invert(_):
        np.testing.assert_allclose(nd.linalg.inv(a @ a).numpy(), expected, rtol=1e-4)
        rounds.append(True)

    with workload.in_background(invert, invert):
        for _ in range(20):
            earlier, deadline = len(rounds), time.monotonic() + 60
            in_fork(lambda: None)
            while len(rounds) == earlier:
                assert time.monotonic() < deadline, "the threads are stuck"
                time.sleep(0.001)
