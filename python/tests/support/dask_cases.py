"""Dask expressions whose chunks must stay on the device, for every scheduler."""

import dask.array as da
import numpy as np
from matching import small_values

import ndbridge as nd

HOST = small_values((12, 8), "float32")


def smooth(block):
    return block + np.roll(block, 1, axis=0) + np.roll(block, -1, axis=1)


def like(x, values):
    """Returns a Dask array whose chunks are of the same type as those of x."""
    return da.from_array(np.asarray(values, like=x._meta), chunks=2)


def assigned(x, index, value):
    x[index] = value
    return x


# One of each kind of work, for the devices where each new kernel is a compile.
ESSENTIAL = {
    "arithmetic": lambda x: x * 2 + x[0],
    "sum": lambda x: x.sum(axis=0),
    "slice": lambda x: x[1:11:3, ::-1],
    "rechunk": lambda x: x.rechunk((3, 8)),
    "concatenate": lambda x: da.concatenate([x, x[:2]]),
    "map_overlap": lambda x: x.map_overlap(smooth, depth=1, boundary="periodic"),
    "matmul": lambda x: x @ x.T,
}

EXPRESSIONS = ESSENTIAL | {
    "ufuncs": lambda x: np.sqrt(abs(x)) / np.exp(x),
    "astype": lambda x: x.astype("int16") // 2,
    "where": lambda x: da.where(x > 0, x, 0.5),
    "clip": lambda x: x.clip(-1, 1),
    "total": lambda x: x.sum(),
    "prod": lambda x: x.prod(axis=1),
    "mean": lambda x: x.mean(),
    "mean of an axis": lambda x: x.mean(axis=1, keepdims=True),
    "std": lambda x: x.std(axis=0, ddof=1),
    "min": lambda x: x.min(axis=0),
    "any": lambda x: (x > 2).any(axis=1),
    "nansum": lambda x: da.nansum(da.where(x > 2, np.nan, x), axis=0),
    "nanmean": lambda x: da.nanmean(da.where(x > 2, np.nan, x), axis=0),
    "cumsum": lambda x: x.cumsum(axis=0),
    "element": lambda x: x[7, 5],
    "empty slice": lambda x: x[:0] + 1,
    "reshape": lambda x: x.reshape(3, 4, 8).transpose(2, 0, 1),
    "stack": lambda x: da.stack([x, -x], axis=1),
    "roll": lambda x: da.roll(x, 3, axis=0),
    "diff": lambda x: da.diff(x, axis=0),
    "reflected overlap": lambda x: x.map_overlap(smooth, depth=1, boundary="reflect"),
    "constant overlap": lambda x: x.map_overlap(smooth, depth=1, boundary=0),
    "dot": lambda x: x.T.dot(x),
    "tensordot": lambda x: da.tensordot(x, x, axes=2),
    "ones_like": lambda x: da.ones_like(x) + x,
}

# These move counts, indices or partial results through the host.
WITH_TRANSFERS = {
    "take": lambda x: x[[9, 0, 3, 3]],
    "mask": lambda x: x[x[:, 0] > 0],
    "nonzero": lambda x: da.nonzero(x)[0],
    "einsum": lambda x: da.einsum("ij,kj->ik", x, x),
    "percentile": lambda x: da.percentile(x[:, 0], [25, 50]),
    "svd": lambda x: da.linalg.svd(x.rechunk((8, 8)))[1],
    "index of device chunks": lambda x: x[like(x, [9, 0, -1])],
    "assign through an index": lambda x: assigned(x, like(x, [0, 11, -3]), -1),
    "assign values": lambda x: assigned(x, (slice(1, 3), like(x, [7, 0, 2])), x[:2, :3]),
    "assign to host chunks": lambda x: assigned(chunked(HOST), like(x, [0, 11]), -1),
    "assign through a mask": lambda x: assigned(x, (x[:, 0] > 0, 1), -1),
    "fft": lambda x: da.fft.fft(x.rechunk((5, 8))),
}


def chunked(data):
    return da.from_array(data, chunks=(5, 4))


def on_host(expression):
    return np.asarray(expression(chunked(HOST)).compute(scheduler="sync"))


def assert_matches(result, expected):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(nd.asnumpy(result), expected, rtol=1e-5, atol=1e-5)
