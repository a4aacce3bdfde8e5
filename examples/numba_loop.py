# needs: numba
"""Alternates a Numba loop and a device operation on one buffer.

Heat moves along a rod. The implicit diffusion step is a tridiagonal solve, in which each element
needs the one before, so it is a loop for Numba. The reaction step is elementwise, so it is one
fused kernel for the device.
"""

import numba
import numpy as np

import ndbridge as nd

SIZE, STEPS = 100_000, 50
DIFFUSION, GROWTH = 20.0, 0.25


@numba.njit
def diffuse(u):
    """Solves (1 - DIFFUSION * laplacian) v = u in place, by the Thomas algorithm."""
    ratio = np.empty_like(u)
    previous_ratio = previous = 0.0
    for i in range(u.size):
        pivot = 1 + DIFFUSION * (2 - previous_ratio)
        ratio[i] = previous_ratio = DIFFUSION / pivot
        u[i] = previous = (u[i] + DIFFUSION * previous) / pivot
    for i in range(u.size - 2, -1, -1):
        u[i] += ratio[i] * u[i + 1]


def react(u):
    u += GROWTH * u * (1 - u)


def main():
    u = nd.shared.zeros(SIZE, np.float32)
    u[SIZE // 2 - 10 : SIZE // 2 + 10] = 1
    expected = np.array(u)

    try:
        on_device = nd.asarray(u, copy=False)
    except ValueError:  # The device has memory of its own, which u reaches by DMA.
        on_device = None

    before = nd.stats()
    for _ in range(STEPS):
        diffuse(u)
        if on_device is not None:
            react(on_device)
            nd.evaluate(on_device)
        else:
            copied = nd.asarray(u)
            react(copied)
            copied.numpy(out=u)
    after = nd.stats()

    for _ in range(STEPS):
        diffuse(expected)
        react(expected)
    assert np.allclose(u, expected, atol=1e-4)
    print(f"After {STEPS} steps on {u.shared_with}, {np.count_nonzero(u > 0.5)} cells are burning.")
    print(
        f"{after.uploads - before.uploads} uploads, {after.downloads - before.downloads} downloads"
    )


if __name__ == "__main__":
    main()
