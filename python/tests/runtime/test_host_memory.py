"""A transfer takes no more host memory than its result and 128 MiB."""

import pytest

PROGRAM = """
    import os, pickle, sys, types
    import numpy as np, ndbridge as nd

    SHAPE, SIZE, ALLOWANCE = (6144, 8192), 192 << 20, 128 << 20

    def resident(field):
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) << 10 for line in status if line.startswith(field))

    def measure(name, result_bytes, work):
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = resident("VmRSS")
        result = work()
        excess = resident("VmHWM") - before - result_bytes
        assert excess < ALLOWANCE, f"{name} took {excess >> 20} MiB more than its result"
        return result

    # Device arrays are kept, or the pool would hand their pages to the next one.
    host = np.ones(SHAPE, "f4")
    nd.asarray(host[:2, :2])[::-1].numpy()
    a = measure("upload", SIZE, lambda: nd.asarray(host))
    b = measure("strided upload", SIZE, lambda: nd.asarray(host[::-1], "i4"))
    measure("download", SIZE, lambda: np.asarray(a))
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":  # 2.0 copies what __array__ returns.
        measure("np.array", SIZE, lambda: np.array(a))
    measure("converting download", SIZE, lambda: np.asarray(a, "i4"))
    measure("strided out", 0, lambda: a.numpy(out=host[::-1]))
    measure("pickle", SIZE, lambda: pickle.dumps(a, 5, buffer_callback=lambda buffer: False))
    if a.device.id == "cpu":  # OpenCL packs a view in device memory, which may be the host's.
        measure("strided download", SIZE, lambda: np.asarray(a[::-1]))
    discard = types.SimpleNamespace(write=len)
    measure("strided save", 0, lambda: nd.save(discard, a[::-1]))
    measure("savez", 0, lambda: nd.savez(discard, a))
    with open("a.npy", "w+b") as file:
        measure("save", 0, lambda: nd.save(file, a))
        os.unlink("a.npy")
        file.seek(0)
        c = measure("load", SIZE, lambda: nd.load(file))
        file.seek(0)
        d = measure("streamed load", SIZE, lambda: nd.load(types.SimpleNamespace(read=file.read)))
"""


@pytest.mark.not_on_llvmpipe("touches all the pages of a new buffer")
def test_transfers_make_no_second_copy(device, run_python):
    try:
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
    except OSError:
        pytest.skip("this system cannot reset the peak of resident memory")
    run_python(PROGRAM, NDBRIDGE_DEVICE=device.id)


def test_idle_memory_goes_back_to_the_system(device, run_python):
    if device.is_gpu:
        pytest.skip("a GPU's memory may not be the host's")
    program = """
        import time, ndbridge as nd

        def resident():
            with open("/proc/self/statm") as pages:
                return int(pages.read().split()[1]) << 12

        a = nd.ones(128 << 20, dtype="u1")
        nd.evaluate(a)
        goal, deadline = resident() - (100 << 20), time.monotonic() + 60
        del a
        while resident() > goal:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    """
    run_python(program, NDBRIDGE_DEVICE=device.id)
