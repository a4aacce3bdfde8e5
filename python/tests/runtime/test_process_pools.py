"""Arrays as the arguments and results of work in other threads and processes."""

import subprocess
import sys

import pytest

import ndbridge as nd

PROGRAM = """
    import concurrent.futures, multiprocessing, sys
    import numpy as np
    import ndbridge as nd

    def double(a):
        return a + a, a.device.id

    def check(mapper, expected_device):
        hosts = [np.arange(6, dtype="f4").reshape(2, 3).T, np.zeros((3, 0), "f4")]
        hosts += [np.array(2, "f4"), np.arange(1 << 19, dtype="f4")]
        results = list(mapper(double, [nd.asarray(host) for host in hosts]))
        for (result, device), host in zip(results, hosts, strict=True):
            assert device == expected_device, device
            assert type(result) is nd.Array and result.device == nd.get_default_device()
            assert np.array_equal(result.numpy(), host + host)

    if __name__ == "__main__":
        method, expected_device = sys.argv[1:]
        if method in ("loky", "threading"):
            import joblib
            parallel = joblib.Parallel(2, backend=method)
            check(lambda f, arrays: parallel(map(joblib.delayed(f), arrays)), expected_device)
        else:
            check(map, nd.get_default_device().id)  # the parent is in use before it forks
            context = multiprocessing.get_context(method)
            with context.Pool(1) as pool:
                check(pool.map, expected_device)
            with concurrent.futures.ProcessPoolExecutor(1, context) as executor:
                check(executor.map, expected_device)
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_process_pools(device, run_python, method):
    forked_from_opencl = method == "fork" and device.id != "cpu"
    expected = "cpu" if forked_from_opencl else device.id
    done = run_python(PROGRAM, method, expected, NDBRIDGE_DEVICE=device.id)
    assert ("spawn" in done.stderr) == forked_from_opencl


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib(device, run_python, backend):
    pytest.importorskip("joblib")
    run_python(PROGRAM, backend, device.id, NDBRIDGE_DEVICE=device.id)


def test_joblib_caches_by_contents(cpu, tmp_path):
    joblib = pytest.importorskip("joblib")
    calls = []

    @joblib.Memory(tmp_path, verbose=0).cache
    def double(a):
        calls.append(a.tolist())
        return a + a

    results = [double(nd.asarray(values)).tolist() for values in ([1, 2], [1, 2], [1, 3])]
    assert results == [[2, 4], [2, 4], [2, 6]]
    assert calls == [[1, 2], [1, 3]]


def test_a_child_process_sees_the_devices_that_its_parent_found():
    names = [device.name for device in nd.devices()]
    program = "import ndbridge as nd; print([device.name for device in nd.devices()])"
    # With no env=, the child gets C's environment, which the OpenCL loader may have changed.
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{names}\n"
