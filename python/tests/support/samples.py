"""Data and checks for the tests of conversion, pickling, files and DLPack."""

import io
import math
import os
import pathlib
import pickle

import numpy as np

import ndbridge as nd

GOLDEN = pathlib.Path(__file__).parents[1] / "golden"
FUZZ_ROUNDS = 50_000 if os.environ.get("NDBRIDGE_STRESS") == "1" else 1000
DTYPES = [np.dtype(code) for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]]
DTYPES += [np.dtype(code) for code in ["f2", "f4", "f8", "c8", "c16"]]
SHAPES = [(), (1,), (0,), (3, 0), (0, 3, 2), (2, 5), (2, 3, 4), (1,) * 62 + (2, 3)]
MEMORY_KINDS = ["device", "shared", "host"]


class Tagged(nd.Array):
    """The golden pickles name this class and this module."""

    def __init__(self, data, tags):
        self.tags = tags


def sample(shape, dtype="f4"):
    values = np.arange(1, math.prod(shape) + 1).reshape(shape)
    kind = np.dtype(dtype).kind
    values = values % 3 == 1 if kind == "b" else values * (1 - 2j) if kind == "c" else values
    return np.asarray(values).astype(dtype)


def dtypes_of(device):
    return [dtype for dtype in DTYPES if device.fp64 or dtype.char not in "dD"]


def unaligned(host):
    moved = np.empty(host.nbytes + 1, np.uint8)[1:].view(host.dtype).reshape(host.shape)
    moved[...] = host
    return moved


#: Views of a 3-d array that NumPy and ndbridge spell alike.
VIEWS = {
    "whole": lambda x: x,
    "fortran": lambda x: x.T,
    "permuted": lambda x: x.transpose(1, 2, 0),
    "strided": lambda x: x[:, ::2, 1::2],
    "reversed": lambda x: x[::-1, :, ::-1],
    "offset": lambda x: x[1:],
}


def assert_same(array, host):
    """Check type, dtype, shape and every bit."""
    assert isinstance(array, nd.Array)
    host = np.asarray(host)
    host = host.astype(host.dtype.newbyteorder("="))
    got = array.numpy()
    assert (array.dtype, array.shape) == (got.dtype, got.shape) == (host.dtype, host.shape)
    assert got.tobytes() == host.tobytes(), f"{got} != {host}"


def round_trip(value, protocol=pickle.HIGHEST_PROTOCOL):
    return pickle.loads(pickle.dumps(value, protocol))


def written(save, *args, **named):
    """Return the bytes that a function such as np.save writes."""
    file = io.BytesIO()
    save(file, *args, **named)
    return file.getvalue()


def header(shape="(2, 3)", descr="'<f4'", text=None):
    text = text or f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode()


def mutated(random, data):
    """Damage bytes in a few places."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        junk = random.choice([random.randbytes(1), b"\xff" * 4, b"\0", b"9" * 9, b"-", b",", b""])
        replaced = random.choice([len(junk)] * 6 + [0, 1, len(data)])
        data[at : at + replaced] = junk
    return bytes(data)


class Trickle(io.RawIOBase):
    """A stream that cannot seek, and moves a few bytes at a time."""

    def __init__(self, data=b"", step=7):
        self.inner, self.step = io.BytesIO(data), step

    def read(self, size):
        return self.inner.read(min(size, self.step))

    def write(self, data):
        return self.inner.write(data[: self.step])
