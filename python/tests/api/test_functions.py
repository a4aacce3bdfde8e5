"""The namespace's functions against NumPy, on ordinary, empty and 0-d arrays."""

import itertools

import numpy as np
import pytest
from conftest import STRESS
from matching import (
    DTYPES,
    assert_close,
    assert_gives,
    assert_like_numpy,
    assert_same,
    held_by,
    small_values,
)
from ulp_bounds import ULP_BOUNDS

import ndbridge as nd

SHAPES = [(), (0,), (3, 0), (0, 3), (2, 0, 2), (1,), (7,), (3, 4), (2, 3, 3)]
REDUCTIONS = ["sum", "prod", "min", "max", "mean", "var", "std", "all", "any", "argmin", "argmax"]

#: How to call each function that takes arrays.
CALLS = {name: ["x", "x, axis=0", "x, axis=-1, keepdims=True"] for name in REDUCTIONS} | {
    "argsort": ["x, stable=True", "x, axis=0, stable=True"],
    "asarray": ["x", "x, dtype='complex64'", "[x, x]"],
    "astype": ["x, xp.complex64"],
    "broadcast_arrays": ["x, xp.ones((2, 1, 1, 1), dtype=xp.float32)"],
    "broadcast_to": ["x, (2, *x.shape)", "x, (0, *x.shape)", "x, (5,)"],
    "clip": ["x, min=xp.flip(x)", "x, None, x"],
    "concat": ["[x, x]", "[x, x, x], axis=-1", "[x, x], axis=None"],
    "count_nonzero": ["x", "x, axis=0, keepdims=True"],
    "cumulative_prod": ["x, axis=0", "x, axis=-1, include_initial=True"],
    "cumulative_sum": ["x", "x, axis=0", "x, axis=-1, include_initial=True"],
    "diff": ["x", "x, 2", "x, 9, axis=0", "x, 0", "x, prepend=x, append=x.sum()"],
    "expand_dims": ["x, 0", "x, (0, -1)", "x, 9"],
    "flip": ["x", "x, axis=-1"],
    "full_like": ["x, 1"],
    "isin": ["x, x", "x, 1", "2, x, invert=True", "x, x.reshape(-1)[:2]"],
    "matmul": ["x, x", "x, x.mT", "x.mT, x"],
    "matrix_transpose": ["x"],
    "meshgrid": ["x", "x, x.reshape(-1)[:2]", "x, x, x, indexing='ij'"],
    "moveaxis": ["x, 0, -1", "x, (0, 1), (1, 0)"],
    "nonzero": ["x"],
    "ones_like": ["x", "x, shape=(2, 1)"],
    "permute_dims": ["x, tuple(range(x.ndim))[::-1]"],
    "repeat": ["x, 2", "x, 0, axis=0", "x, xp.arange(x.size)"],
    "reshape": ["x, (-1,)", "x, (0, 5)", "x, (0, -1)", "x.T, (1, x.size), copy=True"],
    "roll": ["x, 1", "x, -4, axis=0", "x, (1, 2), axis=(0, -1)"],
    "searchsorted": ["xp.sort(x.reshape(-1)), x", "xp.arange(3), x, side='right'"],
    "sort": ["x", "x, axis=0", "x, axis=None"],
    "squeeze": ["x", "x[None], axis=0"],
    "stack": ["[x, x]", "[x], axis=-1"],
    "take": ["x, xp.asarray([0, -1])", "x, xp.zeros(0, dtype=int), axis=0"],
    "take_along_axis": ["x, xp.argsort(x), axis=-1"],
    "tensordot": ["x, x, axes=0", "x, x.T, axes=(0, -1)", "x, x, axes=x.ndim"],
    "tile": ["x, 2", "x, (2, 0)", "x, (1, 2, 1, 2)", "x, ()"],
    "tril": ["x", "x, k=-1"],
    "triu": ["x", "x, k=1"],
    "unique_all": ["x"],
    "unique_counts": ["x"],
    "unique_inverse": ["x"],
    "unique_values": ["x"],
    "unstack": ["x", "x, axis=-1"],
    "vecdot": ["x, x", "x, x, axis=0"],
    "where": ["x, x, 1", "x[None]", "x, x"],
    "zeros_like": ["x", "x, dtype='int8'"],
}


def stricter_than_numpy(name, arguments, shape, dtype):
    """Return the error for a call that docs/differences.md says is refused."""
    if name == "searchsorted" and dtype.kind == "c":
        return TypeError
    lends_an_axis = name in (*REDUCTIONS, "count_nonzero", "repeat", "take") and "axis" in arguments
    if shape == () and (lends_an_axis or name in ("argsort", "tril", "triu", "take_along_axis")):
        return np.exceptions.AxisError
    return None


@pytest.mark.parametrize("name", CALLS)
def test_function(device, name):
    if device.id != "cpu" and not STRESS:
        shapes, dtypes = [(0,), (3, 0)], [np.dtype("float32")]
    else:
        shapes, dtypes = SHAPES, held_by(device)
    for shape, dtype, arguments in itertools.product(shapes, dtypes, CALLS[name]):
        source = f"xp.{name}({arguments})"
        if name == "unique_values":  # NumPy's has no order
            source = f"{source} if xp is not np else np.unique(x)"
        x, refusal = small_values(shape, dtype), stricter_than_numpy(name, arguments, shape, dtype)
        if refusal:
            assert_gives(refusal, eval, source, {"xp": nd, "x": nd.asarray(x)}, note=source)
        else:
            assert_like_numpy(source, assert_close, x=x)


def test_every_function_of_arrays_has_calls():
    of_no_array = {"arange", "empty", "eye", "full", "linspace", "ones", "zeros"}
    not_computing = {"broadcast_shapes", "can_cast", "finfo", "iinfo", "isdtype", "result_type"}
    chapters = ("creation", "data_types", "indexing", "manipulation", "products")
    chapters += ("searching", "statistics")
    modules = {f"ndbridge._api.{chapter}" for chapter in chapters}
    scopes = {n: getattr(getattr(nd, n), "__globals__", {}) for n in nd.__all__}
    names = {n for n, scope in scopes.items() if scope.get("__name__") in modules}
    names -= {"asarray", "from_dlpack"}  # which have files of tests to themselves
    left = names - of_no_array - not_computing - CALLS.keys()
    assert left == {"empty_like", "__array_namespace_info__"}


@pytest.mark.parametrize("name", sorted(ULP_BOUNDS.keys() & {*dir(np)} - {"where"}))
def test_elementwise_functions_of_empty_and_0d_arrays(cpu, name):
    arguments = ", ".join("x" * getattr(getattr(np, name), "nin", 1))
    for shape, dtype in itertools.product([(), (0,), (3, 0)], ["int32", "float32"]):
        assert_like_numpy(f"xp.{name}({arguments})", assert_close, x=np.ones(shape, dtype))


@pytest.mark.parametrize(
    "call",
    [
        "zeros((), dtype=D)",
        "ones((3, 0), dtype=D)",
        "full((2, 3), 2, dtype=D)",
        "full((2, 3), [1, 0, 1], dtype=D)",
        "zeros(-1, dtype=D)",
        "zeros(2.0, dtype=D)",
        "zeros((1,) * 65, dtype=D)",
        "eye(0, dtype=D)",
        "eye(3, 5, k=1, dtype=D)",
        "eye(3, k=-(2**70), dtype=D)",
        "arange(0, dtype=D)",
        "arange(2, dtype=D)",
        "arange(3, 100, 7, dtype=D)",
        "arange(9, 1, -2, dtype=D)",
        "arange(0.5, 4, 1.25, dtype=D)",
        "linspace(0, 1, 0, dtype=D)",
        "linspace(2, 9, 1, dtype=D)",
        "linspace(0, 10, 5, dtype=D)",
        "linspace(9, 1, 4, endpoint=False, dtype=D)",
        "linspace(0, 1, -1, dtype=D)",
    ],
)
def test_creation(cpu, call):
    for dtype in DTYPES:
        assert_like_numpy("xp." + call.replace("D", repr(dtype.name)))


@pytest.mark.parametrize("call", ["arange(2**63 - 2, 2**63 + 1)", "linspace(0, 1.5e-323, 9)"])
def test_ranges_at_the_limits_of_their_dtype(cpu, call):
    assert_like_numpy(f"xp.{call}")


def test_descending_sorts_are_stable_and_put_nan_first(cpu):
    a = nd.asarray([1, np.nan, 3, 1, 3])
    assert nd.argsort(a, descending=True).tolist() == [1, 2, 4, 0, 3]
    assert_same(nd.sort(a, descending=True), [np.nan, 3, 3, 1, 1])


def test_every_nan_is_unique(cpu):
    values, counts = nd.unique_counts(nd.asarray([np.nan, 1, np.nan, 1]))
    assert_same(values, [1, np.nan, np.nan])
    assert counts.tolist() == [2, 1, 1]


@pytest.mark.parametrize("shapes", [((70, 50), (50, 60)), ((3, 1, 70, 50), (2, 50, 60))])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_large_matrix_products_move_no_data(cpu, shapes, dtype):
    x, y = (small_values(shape, dtype) for shape in shapes)
    assert_like_numpy("x @ y, y.mT @ x.mT, (x + 1)[..., ::-1] @ y", assert_close, x=x, y=y)
    a, b, before = nd.asarray(x), nd.asarray(y), nd.stats()
    nd.evaluate(a @ b)
    assert (nd.stats().uploads, nd.stats().downloads) == (before.uploads, before.downloads)


@pytest.mark.parametrize(
    "source",
    [
        "nd.arange(2**62)",
        "nd.arange(0, 1, 1e-300)",
        "nd.eye(2**40)",
        "nd.linspace(0, 1, 2**62)",
        "nd.repeat(x, 2**62)",
        "nd.repeat(x, nd.full(4, 2**62))",
        "nd.tile(x, (2**40, 2**40))",
        "nd.broadcast_to(x, (2**62, 4))",
        "nd.broadcast_to(x, (2**50, 4)).copy()",
        "nd.evaluate(nd.broadcast_to(x, (2**50, 4)) + 1)",
        "nd.concat([nd.zeros((2**62, 0), bool)] * 2)",
    ],
)
def test_a_size_beyond_memory_is_an_error(cpu, source):
    with pytest.raises((ValueError, MemoryError)):
        eval(source, {"nd": nd, "x": nd.arange(4)})
