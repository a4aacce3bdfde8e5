"""ndbridge.shared in compiled code. Each function costs a compile, so they serve many checks."""

import importlib.metadata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndbridge as nd
from ndbridge import shared
from ndbridge.shared import _memory, _numba

numba = pytest.importorskip("numba")
_numba.register()

HOST = np.arange(12.0)


def assert_all_shared(results, expected, device):
    for result, values in zip(results, expected, strict=True):
        assert type(result) is shared.ndarray
        assert _memory.device_of(result) == device._number
        assert_allclose(np.asarray(result), values, strict=True)


@numba.njit(nogil=True)
def derive(s, host):
    return s * 2 + 1, np.sqrt(s), host - s, s[2::3], s.copy(), s > 3


@numba.njit
def construct(n):
    ones = nd.shared.ones((2, n), np.int32)
    blank = nd.shared.empty(n)
    blank[:] = 5
    return ones, blank, nd.shared.zeros_like(ones, dtype=np.float32)


def test_results_keep_the_type_and_the_device(device, cpu, no_leaks):
    s = shared.asarray(HOST, device=device)
    assert numba.typeof(s) != numba.typeof(HOST)
    results = derive(s, HOST)
    assert_all_shared(results, derive.py_func(HOST, HOST), device)
    assert np.shares_memory(results[3], s)
    assert results[0].ctypes.data % 64 == 0


def test_memory_is_ours_and_goes_to_the_device(device, no_leaks, counted):
    ones, blank, zeros = results = construct(1000)
    assert 24_000 <= counted().live_bytes < 25_000
    assert_all_shared(results, map(np.asarray, construct.py_func(1000)), device)
    assert_array_equal(nd.asarray(ones).numpy(), np.ones((2, 1000)))
    if not _memory.block_of(zeros)[3]:
        blank[0] = 9
        assert nd.asarray(blank, copy=False)[0] == 9


def test_no_elements(device, no_leaks):
    assert_all_shared(construct(0), map(np.asarray, construct.py_func(0)), device)


def test_failed_allocation_is_a_memory_error(device, no_leaks):
    with pytest.raises(MemoryError):
        construct(2**50)
    with pytest.raises(ValueError, match="negative"):
        construct(-1)


def test_a_missing_default_device_is_reported(monkeypatch):
    monkeypatch.setenv("NDBRIDGE_DEVICE", "nowhere")
    nd.set_default_device(None)
    with pytest.raises(ValueError, match="nowhere"):
        construct(1)


def test_threads_without_the_gil(device, no_leaks):
    s = shared.asarray(HOST)
    with ThreadPoolExecutor(4) as pool:
        totals = set(pool.map(lambda _: derive(s, HOST)[0].sum(), range(400)))
    assert totals == {144}


def test_class_goes_by_who_owns_the_memory(cpu, no_leaks):
    @numba.njit
    def tail(s, host, choose_host):
        chosen = s
        if choose_host:
            chosen = host
        return chosen[1:]

    s = shared.asarray(HOST)
    assert type(tail(s, HOST, False)) is shared.ndarray
    assert type(tail(s, HOST, True)) is np.ndarray


def test_plain_signatures_and_numba_ufuncs_take_it(cpu):
    s = shared.asarray(HOST)
    assert numba.njit("f8(f8[:])")(lambda x: x[3])(s) == 3
    assert_all_shared([numba.vectorize(["f8(f8)"])(lambda x: x + 1)(s)], [HOST + 1], cpu)


def test_parallel_expressions_are_fused(device, no_leaks):
    s = shared.asarray(np.asfortranarray(HOST.reshape(3, 4)))
    assert_all_shared([fused(s)], [fused.py_func(np.asarray(s))], device)
    diagnostics = fused.get_metadata(fused.signatures[0])["parfor_diagnostics"]
    assert (len(diagnostics.initial_parfors), diagnostics.count_parfors()) == (2, 1)
    assert "numba_parallel_for" in fused.inspect_llvm(fused.signatures[0])


@numba.njit(parallel=True)
def fused(s):
    doubled = s * 2
    return doubled * doubled + np.sin(s)


@pytest.mark.stress
def test_workers_of_a_parallel_loop_allocate(device, no_leaks):
    @numba.njit(parallel=True)
    def totals(s):
        out = nd.shared.empty(1000)
        for i in numba.prange(1000):
            out[i] = (nd.shared.ones(i + 1).sum()) + (s * i)[1]
        return out

    assert_all_shared([totals(shared.asarray(HOST))], [2 * np.arange(1000.0) + 1], device)


@pytest.mark.stress
def test_every_constructor_and_other_functions(cpu, no_leaks):
    def make(host):
        like = nd.shared.empty_like(host)
        like[:] = 2
        flags = nd.shared.zeros(3, nd.shared.bool_)
        return like, flags, nd.shared.ones_like(host.T), nd.shared.sin(like), nd.shared.zeros(())

    host = HOST.reshape(3, 4)
    assert_all_shared(numba.njit(make)(host), map(np.asarray, make(host)), cpu)
    assert type(numba.njit(lambda: nd.shared.zeros(2, "M8[s]"))()) is np.ndarray


def test_fresh_process(run_python):
    program = """
        import os, signal
        import numpy as np
        import ndbridge as nd
        s, host = nd.shared.arange(4.0), np.arange(4.0)
        import numba

        copy = numba.njit(lambda x: x.copy())
        assert [type(copy(x)) for x in (s, host, s)] == [type(s), np.ndarray, type(s)]

        # The dispatcher takes these two for one type.
        tail = numba.njit(lambda pair: pair[0][1:])
        assert [type(tail((x,))) for x in (s, host, s)] == [type(s), np.ndarray, type(s)]

        inherited = copy(s)
        if os.fork() == 0:
            signal.alarm(60)
            fresh = copy(inherited)
            del inherited
            os._exit(type(fresh) is not type(s) or fresh.tolist() != [0, 1, 2, 3])
        assert os.wait()[1] == 0
    """
    run_python(program, NDBRIDGE_DEVICE="cpu")


def test_entry_point_and_cache(run_python, tmp_path):
    if not any("ndbridge" in e.value for e in importlib.metadata.entry_points(name="init")):
        pytest.skip("ndbridge is not installed, so it has no entry point")
    (tmp_path / "cached.py").write_text(
        "import numba, ndbridge as nd\n"
        "@numba.njit(cache=True)\n"
        "def make(n):\n"
        "    return nd.shared.empty(n)\n"
    )
    program = """
        import sys
        from cached import make, nd
        assert type(make(3)) is nd.shared.ndarray
        assert sum(make.stats.cache_hits.values()) == int(sys.argv[1])
    """
    for hits in (0, 1):
        run_python(program, hits, NDBRIDGE_DEVICE="cpu", NUMBA_CACHE_DIR=tmp_path)
