"""Pickles, copies, converts and computes on the default device, and says how long each took."""

import copy
import pickle
import time

import numpy as np

import ndbridge as nd

MIB = 64


def timed(label, work):
    """Prints the best of a few runs, with what one run asks of the device."""
    best = float("inf")
    for _ in range(4):
        before, start = nd.stats(), time.perf_counter()
        result = work()
        if isinstance(result, nd.Array):
            nd.evaluate(result)
        best = min(best, time.perf_counter() - start)
        after = nd.stats()
    print(
        f"{label:<42}{best * 1e3:>8.2f}{after.uploads - before.uploads:>9}"
        f"{after.downloads - before.downloads:>11}"
        f"{after.kernels_launched - before.kernels_launched:>9}"
    )
    return result


def out_of_band_round_trip(array):
    buffers = []
    header = pickle.dumps(array, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(header, buffers=buffers)


def main():
    device = nd.get_default_device()
    print(f"The default device is {device}: {device.name}\n")
    print(">>> pickle.loads(pickle.dumps(nd.arange(6.0).reshape(2, 3)))")
    print(repr(pickle.loads(pickle.dumps(nd.arange(6.0).reshape(2, 3)))), end="\n\n")

    h = np.random.default_rng(0).random(MIB * 2**20 // 4, dtype=np.float32)
    print(f"{f'{MIB} MiB of float32':<42}{'ms':>8}{'uploads':>9}{'downloads':>11}{'kernels':>9}")
    a = timed("a = nd.asarray(h)", lambda: nd.asarray(h))
    copies = [
        timed("np.asarray(a)", lambda: np.asarray(a)),
        timed("copy.deepcopy(a)", lambda: copy.deepcopy(a)),
        timed("pickle round trip", lambda: pickle.loads(pickle.dumps(a, protocol=5))),
        timed("pickle round trip, out of band", lambda: out_of_band_round_trip(a)),
    ]
    fused = timed("nd.exp(-a * a / 2) + 1", lambda: nd.exp(-a * a / 2) + 1)
    expected = timed("np.exp(-h * h / 2) + 1, in NumPy", lambda: np.exp(-h * h / 2) + 1)

    assert all(np.array_equal(np.asarray(each), h) for each in copies)
    assert np.allclose(np.asarray(fused), expected)
    print("\nEvery result matches NumPy's.")


if __name__ == "__main__":
    main()
