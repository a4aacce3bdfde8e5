"""Getting and setting by index, against NumPy."""

import bisect
import ctypes
import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as hnp
from matching import DTYPES, assert_gives, assert_like_numpy, assert_same, outcome, small_values

import ndbridge as nd

pytestmark = pytest.mark.usefixtures("cpu")
many = settings(max_examples=5 * settings.default.max_examples)

ends = st.none() | st.integers(-6, 6) | st.sampled_from([-(2**63), 2**63 - 1, 2**70])
slices = st.builds(slice, ends, ends, ends.filter(lambda step: step != 0))


@st.composite
def sources(draw):
    """Draw a shape, and a function that views an array of it with an offset and odd strides."""
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=1, max_side=4))
    steps = [slice(None, None, draw(st.sampled_from([1, -1, 2]))) for _ in shape]
    axes = draw(st.permutations(range(len(shape))))
    host = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    return host, lambda x: x[(*steps, ...)].transpose(axes)


@st.composite
def keys(draw, shape):
    """Draw a mixture of every kind of item, which is usually valid for a shape."""
    items, axis = [], 0
    common = draw(st.sampled_from([(), (2,), (3,), (2, 3), (0,)]))
    while axis < len(shape) and draw(st.integers(0, 5)):
        kind = draw(st.sampled_from(["int", "slice", "array", "array", "mask", "other"]))
        extent, taken = shape[axis], 1
        if kind == "int":
            items.append(draw(st.integers(-extent, extent - 1)))
        elif kind == "slice":
            items.append(draw(slices))
        elif kind == "array":
            dtype = draw(st.sampled_from(["int8", "int64", "uint64"]))
            values = st.integers(0 if dtype == "uint64" else -extent, extent - 1)
            own = draw(st.sampled_from([common, common[1:], (1,) * len(common)]))
            items.append(draw(hnp.arrays(dtype, own, elements=values, fill=st.nothing())))
        elif kind == "mask":
            taken = draw(st.integers(1, len(shape) - axis))
            items.append(draw(hnp.arrays(bool, shape[axis : axis + taken])))
        else:
            items.append(draw(st.sampled_from([None, ..., True, False])))
            taken = draw(st.integers(0, len(shape) - axis)) if items[-1] is ... else 0
        axis += taken
    return tuple(items)


def on_device(key):
    return tuple(nd.asarray(item) if isinstance(item, np.ndarray) else item for item in key)


@many
@given(sources(), st.data())
def test_get(source, data):
    host, view = source
    key = data.draw(keys(view(host).shape))
    expected = outcome(view(host).__getitem__, key)
    for given_key in (key, on_device(key)):
        assert_gives(expected, view(nd.asarray(host)).__getitem__, given_key)


@many
@given(sources(), st.data())
def test_set(source, data):
    host, view = source
    key = data.draw(keys(view(host).shape))
    selected = outcome(view(host).__getitem__, key)
    shape = () if isinstance(selected, type) else selected.shape
    shape = shape[data.draw(st.integers(0, len(shape))) :]
    value = -1 - np.arange(math.prod(shape)).reshape(shape)
    a = nd.asarray(host)
    expected = outcome(lambda: view(host).__setitem__(key, value) or host)
    key = on_device(key) if data.draw(st.booleans()) else key
    assert_gives(expected, lambda: view(a).__setitem__(key, nd.asarray(value)) or a)


@many
@given(sources(), st.data())
def test_a_result_is_a_view_exactly_when_numpys_is(source, data):
    host, view = source
    key = data.draw(keys(view(host).shape))
    host = host.copy()
    a, selected = nd.asarray(host), outcome(view(host).__getitem__, key)
    if not isinstance(selected, type):
        ours = view(a)[key]
        host += 100
        a += 100
        assert_same(ours, selected)


garbage = st.recursive(
    st.one_of(
        st.integers(-4, 4),
        st.integers(),
        st.floats(),
        st.booleans(),
        st.text(max_size=2),
        st.binary(max_size=2),
        st.sampled_from([None, ..., 1j, {}, {1}, object(), int, np.float32(1), np.uint8(1)]),
        hnp.arrays(st.sampled_from(["bool", "int16", "float32", "U1"]), (2,)),
    ),
    lambda items: st.one_of(
        st.lists(items, max_size=3),
        st.lists(items, max_size=4).map(tuple),
        st.builds(slice, items, items, items),
    ),
    max_leaves=5,
)


@many
@given(garbage)
def test_garbage_is_refused_or_read_as_numpy_reads_it(key):
    host = np.arange(24).reshape(2, 3, 4)
    a, expected = nd.asarray(host), outcome(host.__getitem__, key)
    try:
        actual = a[key]
    except (IndexError, TypeError, ValueError):
        # NumPy checks no array of indices if nothing is selected.
        assert isinstance(expected, type) or expected.size == 0
        with pytest.raises((IndexError, TypeError, ValueError)):
            a[key] = 0
        assert_same(a, host)
    else:
        assert_same(actual, expected)


@pytest.mark.parametrize(
    "key",
    [
        "2",
        "-3",
        "-2**100",
        "0, 0, 0",
        "..., ...",
        "::0",
        "1.0",
        "1.0:",
        "'field'",
        "[0, 2]",
        "[0.0]",
        "[True]",
        "[0, 1], [0, 1, 2]",
        "xp.asarray([10**9])",
        "xp.asarray([-3], dtype='int8')",
        "xp.ones(2)",
        "xp.ones((3, 2), dtype=bool)",
        "(None,) * 63",
    ],
)
def test_a_bad_index_raises_what_numpy_raises(key):
    x = np.arange(6).reshape(2, 3)
    assert isinstance(assert_like_numpy(f"x[{key}]", x=x), type)
    assert_like_numpy(f"x.__setitem__(np.s_[{key}], 9)", x=x)


def test_an_empty_axis_of_a_mask_matches_any_axis():
    for shape in [(0,), (0, 3), (2, 0), (0, 0), (0, 4)]:
        assert_like_numpy("x[mask]", x=np.ones((2, 3, 2)), mask=np.ones(shape, bool))


def test_an_unsigned_index_never_wraps_to_a_negative_one():
    with pytest.raises(IndexError, match=f"index {2**64 - 1} is out of bounds for axis 0"):
        nd.arange(3)[nd.asarray([2**64 - 1], nd.uint64)]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("0", "[1, 2]"),
        ("[0, 1]", "xp.ones((3, 3))"),
        ("x > 2", "xp.ones(2)"),
        ("0", "300"),
        ("[0]", "-129"),
        ("0, 0", "float('nan')"),
        ("0, 0", "1j"),
        ("0", "2.7"),
        ("0", "xp.asarray([[[1, 2, 3]]])"),
        ("[0, 0, 0]", "xp.asarray([[7], [8], [9]])"),
        ("x > 2", "xp.asarray([7])"),
        ("x > 9", "xp.zeros(0)"),
        ("[1, 0]", "x"),
        ("0, 0", "x[1, 1]"),
    ],
)
def test_assigned_values(key, value):
    x = np.arange(6, dtype=np.int8).reshape(2, 3)
    assert_like_numpy(f"x.__setitem__(np.s_[{key}], {value}) or x", x=x)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    x = small_values((3, 4), dtype)
    assert_like_numpy("x[[2, 0], 1:], x[x != 0], x[1, 2]", x=x)
    assert_like_numpy("x.__setitem__(([2, 0], [1, 3]), x[1, :2]) or x", x=x)


def test_gather_mask_and_scatter_on_each_device(device):
    with nd.default_device(device):
        rng = np.random.default_rng(0)
        x, i = rng.random(5000, np.float32), rng.integers(-5000, 5000, 5000)
        assert_like_numpy("x[::-1][i], x[x > 0.5]", x=x, i=i)
        assert_like_numpy("x.__setitem__(i, x.copy()) or x", x=x, i=i)
        assert assert_like_numpy("x[i + 10**9]", x=x, i=i) is IndexError


def test_an_array_is_a_sequence_to_c_code():
    a = nd.asarray([1, 2, 4])
    assert [int(x) for x in reversed(a)] == [4, 2, 1]
    assert bisect.bisect(a, 3) == 2
    assert np.zeros(a).shape == (1, 2, 4)
    boxed = ctypes.py_object
    ctypes.pythonapi.PySequence_SetItem(boxed(a), ctypes.c_ssize_t(-1), boxed(7))
    assert a.tolist() == [1, 2, 7]


@pytest.mark.parametrize("dtype", "?hfdD")
@pytest.mark.parametrize("size", [1, 64, 4100, 70_001])
def test_masks_with_long_runs_and_gaps(cpu, dtype, size):
    rng = np.random.default_rng(size)
    host = rng.integers(100, size=size + 3).astype(dtype)
    density = rng.choice([0, 0.02, 0.5, 1], size // 200 + 1).repeat(200)[:size]
    keep = rng.random(size) < density
    a, mask = nd.asarray(host, device=cpu), nd.asarray(keep, device=cpu)
    taken = a[3:][mask]
    np.testing.assert_array_equal(taken.numpy(), host[3:][keep])
    for values in (lambda x, m: x[3:][m][::-1].copy(), lambda x, m: x[: int(m.sum())]):
        a[3:][mask], host[3:][keep] = values(a, mask), values(host, keep).copy()
        np.testing.assert_array_equal(a.numpy(), host)
    with pytest.raises(ValueError, match="broadcast"):
        a[3:][mask] = nd.zeros(taken.size + 2, dtype, device=cpu)


def test_whole_rows_by_their_indices(cpu):
    host = np.arange(7 * 5 * 40).reshape(7, 5, 40)
    a, rows = nd.asarray(host, device=cpu), np.array([[4, -1, 0], [2, 2, 1]])
    for view in (..., np.s_[::-1, :, 3:], np.s_[1:, ::-1], np.s_[..., ::2]):
        for key in ((rows,), (rows, rows[0]), (rows[:1, :1],), (slice(None), rows), (rows[:0],)):
            on_device = tuple(k if isinstance(k, slice) else nd.asarray(k, device=cpu) for k in key)
            np.testing.assert_array_equal(a[view][on_device].numpy(), host[view][key])
