"""Callbacks, iterators, contexts and files, and objects among threads and processes."""

import gc
import io
import itertools
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from go_support import ZOO, needs_go

import ndbridge as nd

pytestmark = needs_go


@pytest.fixture(scope="module")
def m():
    return nd.go.load(ZOO)


@pytest.fixture
def run(run_python, m):
    prelude = """
        import multiprocessing, os, signal, sys, threading, time
        import numpy as np
        import ndbridge as nd
        m = nd.go.load(sys.argv[1])
    """
    return lambda program: run_python(prelude + program, ZOO, NDBRIDGE_DEVICE="cpu")


def fail(*_):
    raise FAILURE


FAILURE = KeyError("mine")


def test_a_callable_is_a_func(m):
    x = np.arange(3.0)
    m.Apply(x, lambda v: v * v)
    assert x.tolist() == [0, 1, 4]
    assert m.Adder(2)(3) == 5
    with pytest.raises(TypeError, match=r"result of a callback \(float64\) takes a real number"):
        m.Apply(x, str)


def test_a_callback_writes_slices_and_may_keep_them(m):
    kept = []

    def fill(out, given, at):
        out[:] = given + at.X
        kept.append(out)
        return "done", 1

    out, *rest = m.Fill(fill)
    m.Living()
    assert (out.tolist(), kept[0].tolist(), rest) == ([6, 7], [6, 7], ["done", 1])


def test_callbacks_come_from_any_goroutine(m):
    seen = []
    m.Parallel(50, seen.append)
    assert sorted(seen) == list(range(50))


def test_an_exception_comes_out_as_itself(m):
    x, tally = np.ones(2), m.NewTally()
    tally.SetHook(fail)
    for call in (
        lambda: m.Apply(x, fail),
        lambda: m.Parallel(9, fail),
        lambda: m.Try(fail),
        tally.Fire,
    ):
        with pytest.raises(KeyError) as caught:
            call()
        assert caught.value is FAILURE
    assert x.tolist() == [1, 1]


def test_a_stored_callback_fails_the_call_that_it_serves_and_no_other(m, monkeypatch):
    m.Register(fail)
    with pytest.raises(KeyError):
        m.Notify()
    m.Register(None)
    with pytest.raises(ZeroDivisionError):
        list(itertools.islice(m.Mapped(lambda n: 1 // (3 - n)), 9))
    unraised = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: unraised.append(report.exc_value))
    m.Background(fail)
    m.Wait()
    assert unraised == [FAILURE]


def test_a_callback_may_answer_with_a_go_error(m):
    def missing():
        raise m.ErrMissing

    assert [m.Try(f) for f in (missing, lambda: m.ErrMissing, lambda: None)] == [True, True, False]


def test_a_callable_is_let_go(m):
    first, second, tally = (lambda v: v), (lambda v: v), m.NewTally()
    lent, kept = weakref.ref(first), weakref.ref(second)
    m.Apply(np.ones(1), first)
    tally.SetHook(second)
    del first, second
    assert lent() is None
    gc.collect()
    assert kept() is not None
    del tally
    gc.collect()
    assert kept() is None


def test_callbacks_that_go_drops_do_not_pile_up(m):
    alive = weakref.WeakSet()
    for _ in range(300):
        alive.add(hook := lambda _: None)
        m.NewTally().SetHook(hook)
        time.sleep(0.001)
    assert len(alive) < 300


def test_dropping_an_iterator_stops_it(m):
    numbers = m.Naturals()
    with ThreadPoolExecutor(1) as pool:
        assert (next(numbers), pool.submit(next, numbers).result(), m.Running()) == (0, 1, 1)
    del numbers
    assert m.Running() == 0
    broken = m.Broken()
    with pytest.raises(nd.go.GoError, match="panic: broken"):
        list(broken)
    assert list(broken) == []


def test_an_iterable_is_a_sequence(m):
    assert m.Collect("ab") == m.Collect(iter("ab")) == ["a", "b"]
    assert m.FirstTwo(itertools.count()) == m.FirstTwo(m.Naturals()) == (0, 1)
    gc.collect()
    assert m.Running() == 0


def test_dropping_a_channel_cancels_its_context(m):
    assert list(m.Produce(3)) == [0, 1, 2]
    assert next(m.Produce(10)) == 0
    deadline = time.monotonic() + 20
    while m.Running():
        assert time.monotonic() < deadline


def test_files_are_readers_and_writers(m):
    data, sink = bytes(range(256)) * 1000, io.BytesIO()
    assert (m.Copy(sink, io.BytesIO(data)), sink.getvalue()) == (len(data), data)
    with pytest.raises(TypeError, match="binary mode"):
        m.Copy(sink, io.StringIO())
    with pytest.raises(TypeError, match=r"argument r \(io\.Reader\) takes a binary file"):
        m.Copy(sink, data)
    sink.close()
    with pytest.raises(ValueError, match="closed file"):
        m.Copy(sink, io.BytesIO(data))


def test_a_line_is_read_from_a_stream_that_has_not_ended(run):
    run("""
        import io, threading
        for wrap, line in (io.BufferedReader, b"one\\n"), (io.TextIOWrapper, "one\\n"):
            reader, writer = m.Pipe()
            threading.Thread(target=writer.Write, args=[b"one\\ntwo"]).start()
            file = wrap(reader)
            assert file.readline() == line
            writer.Close()
            assert len(file.read()) == 3
            assert reader.read1() == b""
    """)


def test_threads_take_turns_at_an_object(run):
    run("""
        import gc
        from concurrent.futures import ThreadPoolExecutor
        tally, box = m.NewTally(), m.Box()
        same_map = [tally, m.Share(tally), m.Tally(tally)]

        def work(_):
            for i in range(100):
                same_map[i % 3].Add(2000)
                tally.Fan(3, lambda _: tally.Add(2000))
                assert box.Size is box.Self().Size and next(iter(tally))
                m.NewCounted()
                if i % 50 == 0:
                    gc.collect()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        assert tally.Count(1999) == 1600
    """)


def test_a_callback_may_use_its_object(m):
    tally = m.NewTally()
    tally.Call(lambda: tally.Call(lambda: tally.Add(1)))
    tally.SetHook(lambda _: tally.Add(1))
    tally.Fire()
    with ThreadPoolExecutor(1) as pool:
        tally.Call(lambda: pool.submit(tally.Add, 1).result())
    assert tally.Count(0) == 3


@pytest.mark.parametrize("maker", ["NewGate", "NewServer"])
def test_an_object_with_its_own_lock_takes_no_turns(m, maker):
    gate = getattr(m, maker)()
    waiter = threading.Thread(target=gate.Wait)
    waiter.start()
    time.sleep(0.05)
    gate.Open()
    waiter.join()


def test_ctrl_c_cancels_a_context(run):
    run("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        started = np.zeros(1, "i4")

        def interrupt():
            while not started[0]:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            m.Block(started)
        except KeyboardInterrupt:
            sys.exit(m.Adder(1)(1) != 2)
        sys.exit("no KeyboardInterrupt")
    """)


def test_exit_is_clean_while_go_calls_back(run):
    done = run("""
        called, numbers = threading.Event(), m.Naturals()
        next(numbers)
        m.Forever(called.set)
        called.wait()
    """)
    assert not done.stderr


def test_objects_go_to_workers_but_are_not_inherited(run):
    run("""
        if __name__ == "__main__":
            box = m.Box(Size={"X": 2, "Y": 3})
            for method in ("spawn", "fork"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.apply(m.GrowCopy, [box]).Area() == 9
                    try:
                        pool.apply(m.Parse)
                    except m.ParseError as error:
                        line = error.Line
                    assert line == 3
            if (child := os.fork()) == 0:
                fresh = m.Box()
                try:
                    box.Area()
                except RuntimeError as error:
                    del box
                    os._exit("fork" not in str(error) or fresh.Area() != 0)
                os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    """)


def test_memory_stays_flat(run):
    run("""
        def resident():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE")

        def churn(count):
            store, x = m.NewStore(None), np.ones(100)
            for _ in range(count):
                m.NewTally()
                store.Keep(x)
            return resident()

        before = churn(50_000)
        assert churn(300_000) - before < 8 << 20
    """)
