"""Pending work never shows in a result, whatever is written in the meantime."""

import numpy as np
import pytest
from matching import assert_like_numpy, assert_same, small_values
from reference import export

import ndbridge as nd

pytestmark = pytest.mark.usefixtures("no_leaks")

# Large enough to fuse at once on every device.
HOST = small_values((200, 200), "float32")


def test_a_write_comes_after_what_was_pending(device):
    x = nd.asarray(HOST)
    y = x + 10
    x[...] = 0
    assert_same(y, HOST + 10)
    assert_same(x, np.zeros_like(HOST))


def test_a_write_to_a_pending_array_shows_in_its_views(device):
    a, b = nd.asarray(HOST), nd.asarray(HOST)
    c = a + b
    view, expected = c[1:], HOST + HOST
    c[:2] = expected[:2] = 0
    assert_same(c, expected)
    assert_same(view, expected[1:])


def test_a_pending_value_meets_its_transpose(device):
    assert_like_numpy("(p := x * 2) + p.T", x=HOST)


def test_an_update_that_overlaps_its_input(device):
    x, expected = nd.asarray(HOST.ravel()), HOST.flatten()
    x[1:] += x[:-1]
    expected[1:] += expected[:-1]
    assert_same(x, expected)


def test_an_export_comes_after_what_was_pending(cpu):
    a = nd.asarray(HOST)
    y = a + 1
    exported = export(a)
    z = a + 2
    exported[:] = 0
    assert_same(y, HOST + 1)
    assert_same(z, HOST + 2)
    assert_same(a, np.zeros_like(HOST))


def test_a_host_operand_is_read_at_the_call(device):
    host = HOST.copy()
    y = nd.asarray(HOST) + host
    host[:] = 0
    assert_same(y, HOST + HOST)


def test_elements_are_snapshots(device):
    a = nd.asarray([1, 2], nd.float32)
    a[0], a[1] = a[1], a[0]
    t = a[0]
    t += 1
    assert (a.tolist(), t.item()) == ([2, 1], 3)


def test_a_selection_keeps_the_values_and_indices_of_its_time(cpu):
    a, indices = nd.arange(5), nd.asarray([4, 0])
    selected = a[indices]
    indices[...] = 10**9
    a[...] = -1
    assert selected.tolist() == [4, 0]


def test_a_long_loop_keeps_memory_flat(device, counted):
    x, expected, most = nd.zeros(16, nd.float32), np.zeros(16, np.float32), 0
    before = nd.stats().live_buffers
    for i in range(10**5):
        x = x * 0.5 + i
        expected = expected * 0.5 + i
        if i % 997 == 0:
            most = max(most, nd.stats().live_buffers - before)
    assert_same(x, expected)
    assert most <= 2
    assert counted().kernels_compiled <= 8


@pytest.mark.parametrize("call", ["cumulative_sum(V, axis=1)", "sort(V)", "max(V, axis=0)"])
def test_a_view_with_an_offset_and_a_negative_stride(device, call):
    assert_like_numpy("xp." + call.replace("V", "x[3:, -2::-3]"), x=HOST)


def test_integer_division_never_traps(device):
    x, y = np.array([7, -7, 0, -(2**31)], np.int32), np.array([0, 0, 0, -1], np.int32)
    assert_like_numpy("x // y, x % y", x=x, y=y)


def test_an_index_out_of_bounds_is_raised_at_the_call(device):
    with pytest.raises(IndexError, match="index 1000000000 is out of bounds for axis 0"):
        nd.asarray(HOST)[nd.asarray([10**9])]


@pytest.mark.parametrize("pick", ["frame[500] * 2", "-(frame.T[::100, 3] + 1)", "frame[[1, 7]]"])
def test_small_results_do_not_keep_their_inputs_alive(device, pick):
    host = np.arange(2e6, dtype=np.float32).reshape(1000, -1)
    before = nd.stats().live_bytes
    results = [eval(pick, {"frame": nd.asarray(host)}) for _ in range(30)]
    assert nd.stats().live_bytes - before < 100 * 2**20
    for result in results:
        assert_same(result, eval(pick, {"frame": host}))


def test_evaluate_looks_into_containers(device, counted):
    a = nd.ones((5, 1000), "f4")  # rows apart, so that no two results share a kernel
    nested = {"a": a[0] + 1, "more": [(a[1] + 2, "label", None), {"b": a[2] + 3}]}
    nested["more"].append(nested)
    others = {"c": a[3] + 4}, a[4] + 5
    counted()
    nd.evaluate(nested, others[0].values(), others[1], [])
    assert counted().kernels_launched == 5
    assert nested["more"][1]["b"].tolist() == [4] * 1000
    assert counted().kernels_launched == 0
    with pytest.raises(TypeError, match="not str"):
        nd.evaluate("a")
