"""Dask arrays of device chunks, within one process."""

import pickle

import numpy as np
import pytest
from matching import assert_same
from reference import export

import ndbridge as nd

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

from dask.sizeof import sizeof  # noqa: E402
from dask.tokenize import tokenize  # noqa: E402
from dask_cases import (  # noqa: E402
    ESSENTIAL,
    EXPRESSIONS,
    HOST,
    WITH_TRANSFERS,
    assert_matches,
    chunked,
    on_host,
)


def check_stays_on_device(expression, device, counted):
    expected, x = on_host(expression), chunked(nd.asarray(HOST))
    with nd.transfer_guard("raise"):
        lazy = expression(x)
        counted()
        result = lazy.compute(scheduler="sync")
    assert counted().downloads == 0
    assert type(lazy._meta) is type(result) is nd.Array
    assert result.device == device
    assert_matches(result, expected)


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_chunks_stay_on_the_device(cpu, counted, name):
    check_stays_on_device(EXPRESSIONS[name], cpu, counted)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[] if n in ESSENTIAL else pytest.mark.stress) for n in EXPRESSIONS],
)
def test_chunks_stay_on_opencl(opencl, counted, name):
    check_stays_on_device(EXPRESSIONS[name], opencl, counted)


@pytest.mark.parametrize("name", WITH_TRANSFERS)
def test_work_that_passes_through_the_host(cpu, name):
    result = WITH_TRANSFERS[name](chunked(nd.asarray(HOST))).compute(scheduler="threads")
    assert_matches(result, on_host(WITH_TRANSFERS[name]))


@pytest.mark.parametrize("index", [[-1], [3, -4, -2], [2, 0], [False, True, False, True]], ids=str)
def test_a_device_array_as_the_index(device, index):
    d, expected = da.from_array(nd.arange(4), chunks=2), np.arange(4)
    assert_same(d[nd.asarray(index)].compute(scheduler="sync"), expected[index])
    d[nd.asarray(index)] = expected[index] = 9
    assert_same(d.compute(scheduler="sync"), expected)


def test_a_scalar_as_the_index(cpu):
    a = nd.asarray([-1, 5, 3, 4])
    d = da.from_array(a, chunks=2)
    assert da.compute(d[a.argmax()], d[a.min()], scheduler="sync") == (5, 4)


def test_assigning_through_an_index_of_device_chunks(device):
    d = da.from_array(nd.arange(4), chunks=2)
    d[da.from_array(nd.asarray([0, 3]))] = -1
    assert_same(d.compute(scheduler="sync"), np.array([-1, 1, 2, -1]))
    assert b"ndbridge" not in pickle.dumps(da.slicing.setitem)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("find", [da.argmax, da.argmin, da.nanargmax])
def test_positions_of_extremes_are_device_chunks(cpu, find, axis):
    def expression(x):
        return find(x, axis=axis, split_every=2)

    result = expression(chunked(nd.asarray(HOST))).compute(scheduler="sync")
    assert type(result) is nd.Array
    assert_matches(result, on_host(expression))


@pytest.mark.parametrize(
    "combine",
    [
        lambda d, a: d + a,
        lambda d, a: a + d,
        lambda d, a: a < d,
        lambda d, a: np.maximum(a, d),
        lambda d, a: np.concatenate([a, d]),
    ],
)
@pytest.mark.parametrize("chunk_type", [np.asarray, nd.asarray])
def test_mixing_gives_a_dask_array(cpu, combine, chunk_type):
    lazy = combine(chunked(chunk_type(HOST)), nd.asarray(HOST[::-1]))
    assert isinstance(lazy, da.Array)
    assert_same(lazy.compute(), combine(HOST, HOST[::-1]))


@pytest.mark.parametrize(
    "imports",
    ["ndbridge, dask.array", "dask.array, ndbridge", "dask, ndbridge", "ndbridge._dask.backend"],
)
def test_any_order_of_imports_works(run_python, imports):
    done = run_python(
        f"""
        import {imports}
        import importlib.util, sys
        assert importlib.util.find_spec("dask.array").origin  # a look that imports nothing
        import dask.array as da, ndbridge as nd
        assert (da.ones(3) + nd.ones(3)).compute().tolist() == [2, 2, 2]
        machinery = [*sys.meta_path, da.__loader__, da.__spec__.loader]
        assert not any(type(part).__module__.startswith("ndbridge") for part in machinery)
        """,
        NDBRIDGE_DEVICE="cpu",
    )
    assert done.stderr == ""


def test_imports_stay_light(run_python):
    run_python("""
        import sys, ndbridge
        assert "dask" not in sys.modules
        import dask
        assert "dask.array" not in sys.modules
        """)


def test_sizeof_is_the_bytes_held(device):
    assert sizeof(nd.zeros(1 << 18, dtype="f4")) == 1 << 20
    assert sizeof(nd.zeros((3, 0))) == 0
    assert sizeof({"total": nd.zeros(1 << 18, dtype="f4").view(Labelled)}) > 1 << 20


def test_a_measured_chunk_lets_go_of_its_inputs(cpu, counted):
    mask = nd.asarray(np.ones(1 << 20)) > 0
    assert sizeof(mask) == 1 << 20
    assert counted().live_bytes < 2 << 20


def test_a_small_slice_lets_go_of_its_chunk(cpu, counted):
    whole = da.ones(1 << 20, chunks=-1).map_blocks(nd.asarray)
    corner = whole[:3].persist(scheduler="sync")
    assert counted().live_bytes < 1 << 20
    assert corner.compute().tolist() == [1, 1, 1]


class Labelled(nd.Array):
    pass


def labelled(label):
    array = nd.asarray(HOST).view(Labelled)
    array.label, array.itself = label, array
    return array


def test_equal_arrays_share_a_token(device):
    a = nd.asarray(HOST)
    twins = [a.copy(), a.copy("F"), a + 0, pickle.loads(pickle.dumps(a))]
    assert {tokenize(x, ensure_deterministic=True) for x in twins} == {tokenize(a)}
    assert tokenize(labelled("m")) == tokenize(labelled("m"))


def test_different_arrays_have_different_tokens(cpu):
    a, square = nd.asarray(HOST), nd.asarray(HOST[:8])
    arrays = [a, a[::-1], a.reshape(8, 12), a.view("i4"), square, square.T, a[:0], a[:, :0]]
    arrays += [a[0, 0], a[0, :1], a.view(Labelled), labelled("m"), labelled("km"), HOST]
    arrays += [a.to_device(nd.Device("cpu", fp64=False)), nd.asarray(a, memory_kind="host")]
    assert len({tokenize(x) for x in arrays}) == len(arrays)


def test_another_process_gives_the_same_token(cpu, run_python):
    program = "import dask.base, ndbridge as nd; print(dask.base.tokenize(nd.arange(5)))"
    assert run_python(program, NDBRIDGE_DEVICE="cpu").stdout.strip() == tokenize(nd.arange(5))


def test_tokenizing_downloads_once(device, counted):
    a = nd.asarray(HOST)
    counted()
    with nd.transfer_guard("raise"):
        assert len({tokenize(a) for _ in range(5)}) == 1
        tokenize(a[:0])
    change = counted()
    assert (change.downloads, change.bytes_downloaded, change.uploads) == (1, HOST.nbytes, 0)


@pytest.mark.parametrize(
    "write",
    [
        "a[0, 0] = 9",
        "a += 1",
        "a.T[1] = 9",
        "a[...] = 0",
        "a[a > 0] = 9",
        "a[nd.asarray([1, 2])] = 9",
        "np.negative(a, out=a)",
        "export(a)[0] = 9",
    ],
)
def test_a_write_changes_the_token(cpu, write):
    a = nd.asarray(HOST)
    before = tokenize(a)
    exec(write, {"a": a, "nd": nd, "np": np, "export": export})
    assert tokenize(a) == tokenize(a.copy()) != before


def test_a_write_to_shared_memory_changes_the_token(cpu):
    host = HOST.copy()
    a = nd.asarray(host, copy=False)
    before = tokenize(a)
    host[0] = 9
    assert tokenize(a) != before


def test_a_dead_array_leaves_no_token_behind(cpu):
    assert len({tokenize(nd.asarray([number])) for number in range(50)}) == 50


CREATIONS = {
    "ones": lambda: da.ones((5, 3), chunks=2),
    "zeros": lambda: da.zeros(7, dtype="i2", chunks=3),
    "0-d": lambda: da.zeros(()),
    "full": lambda: da.full((2, 5), 7, chunks=2),
    "empty": lambda: da.empty((4, 0), chunks=2, dtype="f4"),
    "arange": lambda: da.arange(10, chunks=4),
    "arange of floats": lambda: da.arange(1, 3, 0.25, chunks=3),
    "arange to a stop": lambda: da.arange(stop=5, dtype="u1"),
}


@pytest.mark.parametrize("name", CREATIONS)
def test_the_backend_creates_on_the_device(cpu, counted, name):
    with dask.config.set({"array.backend": "ndbridge"}):
        lazy = CREATIONS[name]()
        assert lazy.name == CREATIONS[name]().name
    # Computed together, the two would be confused if they shared keys.
    result, expected = dask.compute(lazy, CREATIONS[name]())
    assert counted().downloads == 0
    assert type(lazy._meta) is nd.Array and not isinstance(expected, nd.Array)
    assert_same(result, expected)


def test_the_backend_follows_a_device_without_fp64():
    single = nd.Device("cpu", fp64=False)
    with nd.default_device(single), dask.config.set({"array.backend": "ndbridge"}):
        result = (da.ones(4, chunks=2) + da.arange(0, 2, 0.5, chunks=2)).compute()
    assert result.device == single
    assert_same(result, np.array([1, 1.5, 2, 2.5], "f4"))


def test_the_backend_leaves_numpy_chunks_alone(cpu):
    with dask.config.set({"array.backend": "ndbridge"}):
        assert type(da.ones_like(chunked(HOST)).compute()) is np.ndarray
        assert type(da.random.default_rng(0).random(4).compute()) is np.ndarray


def test_to_backend_moves_chunks_both_ways(device):
    there = chunked(HOST).to_backend("ndbridge")
    assert_same(there.compute(), HOST)
    assert there.to_backend("ndbridge") is there
    with nd.transfer_guard("raise"):
        back = there.to_backend("numpy").compute()
    assert type(back) is np.ndarray and np.array_equal(back, HOST)
