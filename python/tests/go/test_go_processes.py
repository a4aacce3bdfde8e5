"""Prebuilt libraries, and several Go runtimes in one process."""

import os
import subprocess
import sys

import pytest
from go_support import SAMPLE, needs_go

import ndbridge as nd

pytestmark = needs_go

# A library with a byte appended is another library, and so another runtime.
PRELUDE = """
        import gc, multiprocessing, os, sys, threading
        from pathlib import Path
        import numpy as np
        import ndbridge as nd

        def another(number):
            copy = Path(f"copy{number}.so")
            copy.write_bytes(Path(sys.argv[1]).read_bytes() + bytes([number]))
            return nd.go.load(copy)

        def refusal(function, *args):
            try:
                function(*args)
            except RuntimeError as error:
                return str(error)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("shipped") / "sample.so"
    subprocess.run([sys.executable, "-m", "ndbridge", "build", SAMPLE, "-o", path], check=True)
    return path


@pytest.fixture
def run(run_python, library):
    return lambda program: run_python(PRELUDE + program, library, NDBRIDGE_DEVICE="cpu", PATH="")


def test_a_prebuilt_library_needs_neither_go_nor_opencl(run):
    run("""
        m = nd.go.load(sys.argv[1])
        assert nd.stats().live_bytes == 8, "an array made as the package starts is in the one pool"
        assert (m.Sum(np.arange(4.0)), m.Early().item(), m.Make().size) == (6, 7, 2)
        assert "Sum adds up" in m.Sum.__doc__ and nd.go.load(sys.argv[1]) is m
        assert "libOpenCL" not in Path("/proc/self/maps").read_text()
    """)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda image: image.replace(b"guest ABI 2;", b"guest ABI 9;"), "ABI version 9.*rebuild"),
        (lambda image: image.replace(b"guest ABI", b"other ABI"), "not a library that ndbridge"),
        (lambda image: image[: len(image) // 2], "truncated"),
        (lambda image: image[:18] + b"\x02\x00" + image[20:], "cannot load"),
        (lambda image: b"text", "not a Go package"),
    ],
)
def test_a_wrong_library_is_refused(library, tmp_path, damage, message):
    (tmp_path / "wrong.so").write_bytes(damage(library.read_bytes()))
    with pytest.raises(nd.go.GoError, match=message):
        nd.go.load(tmp_path / "wrong.so")


def test_go_follows_the_default_device_of_the_process(run):
    run("""
        m = nd.go.load(sys.argv[1])
        for device in (nd.Device("cpu", fp64=False), nd.Device("cpu")):
            nd.set_default_device(device)
            assert m.Make().device is device
    """)


def test_signals_reach_every_runtime(run):
    run("""
        def check(modules):
            for m in modules:
                m.Preempt()
                assert "nil pointer" in refusal(m.Fault)
                assert "nil pointer" in refusal(m.FaultInParallel)
                assert m.BreakPipe()

        modules = [another(number) for number in range(3)]
        check(modules)
        child = multiprocessing.get_context("fork").Process(target=check, args=(modules[::-1],))
        child.start()
        child.join()
        assert child.exitcode == 0
    """)


def test_ctrl_c_stops_array_work(run):
    run("""
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        m, started = another(0), np.zeros(1, "i4")

        def interrupt():
            while not started[0]:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            m.Toil(started)
        except KeyboardInterrupt:
            sys.exit(m.Sum(np.ones(2)) != 2)
        sys.exit("no KeyboardInterrupt")
    """)


def test_runtimes_collect_at_once_under_several_threads(run):
    run("""
        from concurrent.futures import ThreadPoolExecutor

        def work(m):
            for i in range(40):
                m.Churn(4)
                x = nd.arange(1000.0) + i
                for _ in range(200):
                    x = x + 0
                assert float((m.Centre(x) + 499.5).sum()) == 499500
                if i % 20 == 0:
                    gc.collect()

        modules = [another(0), another(1)]
        before = nd.stats().live_bytes
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, modules * 3))
        gc.collect()
        assert nd.stats().live_bytes == before
    """)


def test_functions_go_to_workers(run):
    run("""
        if __name__ == "__main__":
            m = another(0)
            m.Churn(16)
            for method in ("spawn", "fork"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.map(m.Churn, [32]) == [None]
                    assert pool.apply(m.Centre, [nd.arange(3.0)]).tolist() == [-1, 0, 1]

            inherited = m.Centre(nd.arange(3.0))
            os.remove("copy0.so")
            if (child := os.fork()) == 0:
                m.Fill(inherited, 2)
                os._exit(m.Sum(inherited) != 6)
            assert os.waitpid(child, 0)[1] == 0 and m.Sum(inherited) == 0
    """)


def test_opencl_is_lost_to_a_forked_library_too(run, opencl):
    run(f"""
        m = another(0)
        with nd.default_device("{opencl.id}"):
            x = m.Make()
            if (child := os.fork()) == 0:
                os._exit("spawn" not in refusal(m.Same, x) or m.Make().device.id != "cpu")
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_exit_is_clean_while_a_library_uses_opencl(run, opencl):
    done = run(f"""
        os.environ["PATH"] = {os.environ["PATH"]!r}  # PoCL runs a linker.
        m, started = another(0), threading.Barrier(3)

        def work():
            x = nd.asarray(np.float32([1, 2, 6]), device="{opencl.id}")
            m.Centre(x)
            started.wait()
            while True:
                m.Centre(x)

        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
    """)
    assert not done.stderr


def test_the_65th_library_is_refused(run):
    run("""
        modules = []
        for number in range(64):
            modules.append(another(number))
            os.remove(f"copy{number}.so")
        assert "limit of 64" in refusal(another, 64) and "restart Python" in refusal(another, 64)
        assert another(0) is modules[0]
        assert [m.Sum(np.ones(2)) for m in modules] == [2] * 64
    """)


def test_no_runtime_changes_the_limit_on_open_files(run):
    run("""
        import resource

        limit = (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)

        def check(work):
            work()
            assert resource.getrlimit(resource.RLIMIT_NOFILE) == limit

        check(lambda: nd.ones(1))
        loaders = [threading.Thread(target=another, args=(number,)) for number in range(3)]
        check(lambda: ([t.start() for t in loaders], [t.join() for t in loaders]))
        m = another(0)
        if (child := os.fork()) == 0:
            check(lambda: nd.ones(1))
            check(lambda: m.Sum(np.ones(2)))
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    """)
