"""What a release stored still opens, and what it offered is still there."""

import json
import pickle

import numpy as np
import pytest
import released
from samples import DTYPES, GOLDEN, assert_same, sample

import ndbridge as nd

FOLDER = GOLDEN / "0.1.0"
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
NAMED = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")


def golden(name):
    return pickle.loads((FOLDER / name).read_bytes())


def observed(value):
    """Returns what a user can see of a value, in a form that compares with ==."""
    if isinstance(value, nd.Array):
        tags = getattr(value, "tags", None), getattr(value, "unit", None)
        cycle = getattr(value, "itself", value) is value
        return value.dtype, value.shape, value.tolist(), value.memory_kind, tags, cycle
    if isinstance(value, np.ndarray):
        return value.dtype, value.strides, value.tolist()
    if isinstance(value, tuple):
        return [observed(field) for field in value]
    if isinstance(value, Exception):
        return value.args
    return value


USES = {
    "flags": lambda flags: (flags.c_contiguous, flags["F"], flags.writeable),
    "flat": lambda flat: int(flat[1]),
    "iterator": lambda rows: [int(row) for row in rows],
    "bound method": lambda method: int(method()),
    "partial": lambda add: add(1).tolist(),
    "kernel": lambda kernel: (kernel.source, kernel.name),
    "namespace info": lambda info: info.default_dtypes(),
}


@pytest.mark.parametrize("protocol", released.PROTOCOLS)
def test_pickled_values(cpu, protocol):
    expected = released.values()
    for name, pickled in golden(f"values-protocol{protocol}.pickle").items():
        got, use = pickle.loads(pickled), USES.get(name, observed)
        assert use(got) == use(expected[name]), name
        assert name == "iterator" or isinstance(expected[name], type(got)), name


@pytest.mark.not_on_cuda
def test_a_pickled_kernel_runs(opencl):
    a = nd.asarray([1, 2], dtype="f4")
    pickle.loads(golden("values-protocol5.pickle")["kernel"])(2, a)
    assert a.tolist() == [2, 4]


def test_pickled_functions_and_classes(cpu):
    for name, pickled in golden("names.pickle").items():
        if not name.startswith("dask task"):
            assert pickle.loads(pickled) == released.look_up(name), name


def test_the_tasks_of_pickled_dask_graphs(cpu):
    pytest.importorskip("dask.array")
    names = golden("names.pickle")
    range_chunk, percentile, count = (
        pickle.loads(names[f"dask task {name}"])
        for name in ("_range_chunk", "percentile", "count_elements")
    )
    block_info = {None: {"array-location": [(1, 3)], "dtype": np.dtype("i4")}}
    assert_same(range_chunk(10, 2, block_info), np.array([12, 14], "i4"))
    assert percentile(nd.arange(5), np.array([50]), "linear")[0].tolist() == [2]
    assert count(nd.ones((2, 3)), axis=(1,), keepdims=True).tolist() == [[3], [3]]


def test_out_of_band_buffers(cpu):
    pickled, buffers = golden("out-of-band.pickle")
    array, shared = pickle.loads(pickled, buffers=buffers)
    assert_same(array, sample((2, 3)).T)
    assert (type(shared), shared.tolist()) == (nd.shared.ndarray, [1, 2, 3, 4])


def test_files(cpu):
    with open(FOLDER / "dtypes.npy", "rb") as file:
        for dtype in DTYPES:
            assert_same(nd.load(file), sample((2, 3), dtype).T)
    with nd.load(FOLDER / "host.npz") as archive:
        assert {name: a.tolist() for name, a in archive.items()} == {
            "arr_0": [0, 1, 2],
            "a/é": [1.5],
        }


def broken_calls(old, new):
    """Yields each way in which a call that fitted the old parameters misses the new."""
    kinds = {kind for _, kind, _ in new}
    positional = [p for p in new if p[1] in POSITIONAL]
    named = {p[0]: p for p in new if p[1] in NAMED}
    kept = []
    for place, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            if kind not in kinds:
                yield f"*{name} is gone"
            continue
        by_place = positional[place] if place < len(positional) else None
        now = by_place if kind in POSITIONAL else named.get(name)
        if now is None or (kind in NAMED and named.get(name) is not now):
            yield f"{name} is gone, renamed or moved"
        elif default is not None and now[2] != default:
            yield f"the default of {name} was {default}, and is {now[2]}"
        kept.append(now)
    for p in new:
        if p not in kept and p[2] is None and not p[1].startswith("VAR_"):
            yield f"{p[0]} is new and required"


@pytest.mark.parametrize(
    ("new", "breaks"),
    [
        (lambda y, axis=0, out=None, *, keep=False, more=1: 0, False),
        (lambda x, /, axes=0, *, keep=False: 0, True),
        (lambda x, /, *, axis=0, keep=False: 0, True),
        (lambda x, /, axis=1, *, keep=False: 0, True),
        (lambda x, /, axis=0: 0, True),
        (lambda x, /, axis=0, *, keep=False, more: 0, True),
    ],
)
def test_what_counts_as_a_break(new, breaks):
    old = released.parameters(lambda x, /, axis=0, *, keep=False: 0)
    assert any(broken_calls(old, released.parameters(new))) == breaks


def test_public_names_and_signatures(cpu):
    broken = []
    for line in (FOLDER / "api.jsonl").read_text().splitlines():
        name, old = json.loads(line)
        new = released.parameters(released.look_up(name))
        # What C implements may have no signature to compare.
        if old is not None and new is not None:
            broken += [f"{name}: {how}" for how in broken_calls(old, new)]
    assert not broken
