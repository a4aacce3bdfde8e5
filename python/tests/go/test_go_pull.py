"""Go code that keeps an iter.Pull between calls."""

from go_support import ZOO, needs_go

pytestmark = needs_go

SOURCE = """
package pulls

import (
	"context"
	"iter"
)

type Counter struct{ next func() (int, bool) }

func NewCounter(f func(int) int) *Counter {
	next, _ := Pulled(func(yield func(int) bool) {
		for n := 0; yield(f(n)); n++ {
		}
	})
	return &Counter{next}
}

func (c *Counter) Next() int { n, _ := c.next(); return n }

func (c *Counter) Repeat(f func()) {
	for {
		f()
	}
}

func Pulled(s iter.Seq[int]) (func() (int, bool), func()) {
	next, stop := iter.Pull(s)
	return next, stop
}

func Block(ctx context.Context) { <-ctx.Done() }
func Silent() <-chan int        { return make(chan int) }
func Panic()                    { panic("mine") }
"""


def test_a_kept_pull_is_resumed_from_any_thread(run_python, tmp_path):
    (tmp_path / "pulls.go").write_text(SOURCE)
    program = """
        import os, signal, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import pytest
        import ndbridge as nd

        m = nd.go.load("pulls.go")
        counter, (step, stop) = m.NewCounter(lambda n: 12 // (3 - n)), m.Pulled([7, 8, 9])
        assert (counter.Next(), step()) == (4, (7, True))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(counter.Next).result() == 6
            assert pool.submit(step).result() == (8, True)
            pool.submit(stop).result()
        assert step() == (0, False)

        def count(give):
            n = 0
            while give(n):
                n += 1

        zoo = nd.go.load(sys.argv[1])
        assert zoo.FirstTwo(count) == (0, 1)
        assert zoo.Collect(lambda give: give("a")) == ["a"]
        with pytest.raises(ZeroDivisionError):
            zoo.FirstTwo(lambda give: give(1) / 0)
        step, stop = m.Pulled(count)
        assert (step(), step(), stop()) == ((0, True), (1, True), None)

        def reenter():
            raise KeyError(counter.Next(), threading.get_ident())

        with pytest.raises(KeyError) as caught:
            counter.Repeat(reenter)
        assert caught.value.args == (12, threading.get_ident())
        with pytest.raises(ZeroDivisionError):
            counter.Next()
        with pytest.raises(nd.go.GoError, match=r"(?s)panic: mine.*\\.Panic"):
            m.Panic()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for wait in m.Block, m.Silent().__next__:
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
                wait()
    """
    run_python(program, ZOO, timeout=300, NDBRIDGE_DEVICE="cpu")
