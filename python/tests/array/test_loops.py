"""Long loops of small operations on a queued device."""

import random

import numpy as np
import pytest
from matching import assert_same, held_by, same_elements

import ndbridge as nd

SIZE = 12
#: Those that come first are the likeliest.
STATEMENTS = """\
seen.append(int(a[i, j]))
seen.append(bool(a[i, j] + b[j] > b[i]))
a[i, j] = max(a[i, j], a[j, i] - b[i]) % 97
b[i] = j
kept = a[j, i]
seen.append(int(kept))
b[i] = a[i, b[j] % 12]
a[i, j] = a[i, : j + 1] @ b[: j + 1] % 97
a[:, j] = b
b[:] = (a[i] + b) % 97
b[order] = a[j]
b = b[::-1].copy()
a[j] = np.arange(12)
seen.append(int(a.sum()))""".splitlines()


def test_a_random_loop_gives_numpys_values(opencl, no_leaks):
    rng = random.Random(0)
    compiled = [compile(line, line, "exec") for line in STATEMENTS]
    steps = rng.choices(compiled, [9, 9, 9, 5, 3, 3, 3, 9, 2, 2, 0.1, 1, 0.1, 0.2], k=3000)
    hosts = {"a": np.arange(SIZE**2).reshape(SIZE, SIZE), "b": np.arange(SIZE) * 5}
    hosts |= {"kept": np.int64(0), "order": np.arange(SIZE) * 5 % SIZE}
    ours = {name: nd.asarray(host) for name, host in hosts.items()} | {"seen": [], "np": nd}
    theirs = hosts | {"seen": [], "np": np}
    for step in steps:
        indices = {"i": rng.randrange(SIZE), "j": rng.randrange(SIZE)}
        for scope in (ours, theirs):
            scope.update(indices)
            exec(step, scope)
    assert ours["seen"] == theirs["seen"]
    assert_same(ours["a"], theirs["a"])
    assert_same(ours["b"], theirs["b"])
    ours.clear()


@pytest.mark.not_on_llvmpipe("takes milliseconds for each launch")
def test_each_launch_of_a_long_loop_sees_those_before(opencl):
    def relax(a):
        for step in range(3000):
            i = step % 49 + 1
            a[i] = (a[i - 1, ::-1] + a[i] * 3) % 1009
            a[0, i] = a[i, :i] @ a[:i, i] % 1009
        return a

    host = np.arange(50 * 700).reshape(50, 700)
    assert_same(relax(nd.asarray(host)), relax(host.copy()))


def test_the_elements_of_a_table_are_read_with_no_kernel(opencl, counted):
    table = nd.asarray(np.arange(1000) * 3)
    counted()
    assert [int(element) for element in table] == list(range(0, 3000, 3))
    assert counted().kernels_launched < 10
    with pytest.raises(IndexError, match="2997 is out of bounds"):
        table[table[-1]]


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "float64"])
def test_elements_combine_as_whole_arrays_do(opencl, dtype):
    if not held_by(opencl, [np.dtype(dtype)]):
        pytest.skip("the device has no float64")
    if dtype.startswith("float"):
        host = np.array([0, -0.0, 0.1, -2.5, np.inf, np.nan, np.finfo(dtype).tiny], dtype)
        names = ["multiply", "maximum", "less"]
    else:
        host = np.array([0, 1, 7, 64, 127, -1, -128]).astype(dtype)
        names = ["multiply", "floor_divide", "bitwise_left_shift"]
    x = nd.asarray(host)
    for function in (getattr(nd, name) for name in names):
        whole = function(x[:, None], x).numpy()
        singly = np.array([[function(a, b).item() for b in x] for a in x], whole.dtype)
        assert same_elements(singly, whole).all(), function.__name__


def test_a_loop_of_larger_launches_keeps_its_order_with_copies_and_reads(opencl):
    def smooth(a):
        totals = []
        for step in range(300):
            before = a.copy()
            a[1:] = (before[:-1] * 3 + before[1:]) % 1009
            a[0] = step
            if step % 100 == 99:
                totals.append(int(a.cumsum()[-1]))
        return totals

    host = np.arange(40_000)
    assert smooth(nd.asarray(host)) == smooth(host.copy())
