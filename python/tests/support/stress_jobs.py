"""Work on Go objects, callbacks, iterators, routines and the fast paths, which checks itself.

A job takes a NumPy generator. Any number may run at once, and any may be cut short.
"""

import copy
import functools
import gc
import io
import itertools
import pickle
import time

import numpy as np
import pytest
from go_support import ZOO
from numpy.testing import assert_array_equal
from routine_table import ROUTINES, assert_alike, matrix, on_host

import ndbridge as nd


def objects(m, rng):
    side = int(rng.integers(1, 100))
    box = m.Box(Size={"X": side, "Y": 2}, Next=m.Box())
    m.Grow(box.Self(), 1)
    box.Next.Size = box.Size
    for twin in (box, copy.deepcopy(box), pickle.loads(pickle.dumps(box))):
        assert m.Largest(m.Point(), twin.Next).Area() == 2 * side + 2
    nested = [side, {"a": ["b", None]}]
    assert m.Echo(nested) == nested
    with pytest.raises(m.ErrMissing):
        m.Parse()


def kept_arrays(m, rng):
    h = rng.integers(9, size=rng.choice([3, 40_000])).astype(float)
    store = m.NewStore(h.copy())
    cubic = store.Cubic(nd.asarray(h) + 0, functools.partial(store.Keep, h + 1))
    assert_array_equal(store.Data()[0], h + 1)
    assert_array_equal(store.Array().numpy(), h**2)
    del store
    assert_array_equal(cubic.numpy(), h**3 + h)


def callbacks(m, rng):
    x, seen, tally = nd.arange(5.0, dtype="f8", device="cpu"), [], m.NewTally()
    m.Apply(x, lambda v: float(nd.asarray([v, 1], dtype="f4").sum()))
    assert x.tolist() == [1, 2, 3, 4, 5]
    m.Parallel(3, lambda i: m.Parallel(2, lambda j: seen.append(2 * i + j)))
    assert sorted(seen) == list(range(6))
    tally.Fan(count := int(rng.integers(1, 5)), lambda _: tally.Add(50))
    assert tally.Count(49) == count
    with pytest.raises(ZeroDivisionError):
        m.Parallel(3, lambda i: 1 / i)
    data, sink = rng.bytes(100_000), io.BytesIO()
    assert (m.Copy(sink, io.BytesIO(data)), sink.getvalue()) == (len(data), data)


def iterators(m, rng):
    count = int(rng.integers(1, 20))
    doubled = m.Mapped(lambda n: 2 * n)
    assert list(itertools.islice(doubled, count)) == list(range(0, 2 * count, 2))
    assert list(m.Produce(count)) == list(range(count))
    assert next(m.Produce(count + 1)) == 0
    assert m.FirstTwo(m.Naturals()) == m.FirstTwo(itertools.count()) == (0, 1)
    cycle = [m.Naturals()]  # which only Python's collector can stop
    cycle += [next(cycle[0]), cycle]


def shared_object(m, tally, rng):
    before = tally.Count(0)
    tally.Fan(2, lambda _: tally.Add(100))
    copied = copy.deepcopy(tally)
    assert set(dict(copied.All()).values()) == {copied.Count(0)}
    assert copied.Count(0) >= before + 2


def go_jobs():
    m = nd.go.load(ZOO)
    jobs = {
        f.__name__: functools.partial(f, m) for f in (objects, kept_arrays, callbacks, iterators)
    }
    return jobs | {"shared_object": functools.partial(shared_object, m, m.NewTally())}


def on_elements(a):
    for i in range(1, len(a)):
        a[i, i] = a[i - 1, i] * 2 + a[i, 0]
        a[0, i] += a[i, i]
    return a


def on_views(a):
    rows = list(a)
    for i in range(1, len(a)):
        a[i, :i] -= a[:i, i] + rows[i - 1][:i]
        a[i, i] = a[i, :i] @ a.T[0, :i]
    return a.T[::-1]


def under_pending(a):
    a[0, 0] = 1
    large = a[:, :, None, None] + a  # too large to run at once
    a[0, 0] = 2
    a[1] = a[2] * a[3]
    return large + a


def like_numpy(program, rng):
    h = rng.integers(3, size=(6, 6)).astype(float)
    assert_array_equal(program(nd.asarray(h, device="cpu")).numpy(), program(h))


def shared_array(a, rng):
    """Every thread writes to it, and element (i, j) is always 100 * i + j."""
    i, j = map(int, rng.integers(len(a), size=2))
    later = a.T * 2
    a[i, j] = a[i, 0] + a[0, j]
    a[i, :j] = a[0, :j] + a[i, 0]
    assert (a[i, j].item(), later[j, i].item()) == (100 * i + j, 200 * i + 2 * j)
    assert a[i].sum().item() == 100 * i * len(a) + sum(range(len(a)))


def fast_path_jobs():
    programs = on_elements, on_views, under_pending
    table = nd.asarray(np.add.outer(100 * np.arange(40), np.arange(40)), device="cpu")
    jobs = {program.__name__: functools.partial(like_numpy, program) for program in programs}
    return jobs | {"shared_array": functools.partial(shared_array, table)}


def routine_jobs(shapes):
    """The jobs share their operands. What each first gives is taken to be right."""
    operands = [matrix(shape) for shape in shapes]

    def job_of(name, routine):
        expected = [on_host(routine(x)) for x in operands]

        def job(rng):
            which = rng.integers(len(operands))
            assert_alike(on_host(routine(operands[which])), expected[which], name)

        return job

    return {name: job_of(name, routine) for name, routine in ROUTINES.items()}


def settled_memory():
    """Returns the live buffers and bytes, once Go has let go of all that was dropped."""
    m, deadline, readings = nd.go.load(ZOO), time.monotonic() + 60, []
    while m.Running() or len(readings) < 3 or len(set(readings[-3:])) > 1:
        assert time.monotonic() < deadline, f"{m.Running()} iterators never stopped"
        gc.collect()
        m.Living()  # runs Go's collector
        time.sleep(0.01)
        readings.append(((stats := nd.stats()).live_buffers, stats.live_bytes))
    return readings[-1]
