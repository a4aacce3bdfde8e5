"""Write the golden files beside this script, with NumPy."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
MATRIX = np.arange(6, dtype="<i2").reshape(2, 3)

with (HERE / "dtypes.npy").open("wb") as stream:
    for code in "?bhiqBHIQefdFD":
        values = np.arange(3) * (1 - 2j if code in "FD" else 1)
        for order in "<>":
            np.save(stream, values.astype(order + code))

with (HERE / "shapes.npy").open("wb") as stream:
    for shape in [(), (0,), (3, 0), (5,), (1, 5), (10, 2), (2, 1, 10)]:
        np.save(stream, np.zeros(shape, "u1", order="F"))
    np.save(stream, np.zeros((1,) * 64, "u1"))
    # These headers grow a byte at a time, across a multiple of 64.
    for digits in range(4):
        np.save(stream, np.zeros((0,) + (1,) * 12 + (10**digits,), "u1"))
    # In Fortran order it is the last extent that is given room to grow.
    for shape in [(2,) + (1,) * 12 + (100,), (100,) + (1,) * 12 + (2,)]:
        np.save(stream, np.zeros(shape, "u1", order="F"))

with (HERE / "versions.npy").open("wb") as stream:
    for version in [(1, 0), (2, 0), (3, 0)]:
        np.lib.format.write_array(stream, MATRIX, version)

arrays = {"matrix": MATRIX, "größe/../x": MATRIX.T}
np.savez(HERE / "stored.npz", np.float32(1.5), **arrays)
np.savez_compressed(HERE / "deflated.npz", np.float32(1.5), **arrays)
