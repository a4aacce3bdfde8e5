"""Calls of NumPy's functions that run on the device, and a way to check one against NumPy."""

import inspect
import warnings

import numpy as np
from reference import NUMPY

import ndbridge as nd

_random = np.random.default_rng(5)
_gaps = _random.normal(size=(4, 5))
_gaps[[0, 1, 1, 3], [1, 0, 3, 4]] = np.nan
_blank = _gaps.copy()
_blank[2] = np.nan

INPUTS = {
    "x": _random.normal(size=(4, 5)),
    "y": _random.normal(size=(4, 5)).astype("f4"),
    "half": _random.normal(size=(4, 5)).astype("f2"),
    "z": _random.normal(size=(4, 5)) + 1j * _random.normal(size=(4, 5)),
    "i": _random.integers(-9, 9, (4, 5)).astype("i2"),
    "u": _random.integers(0, 255, (4, 5)).astype("u1"),
    "m": _random.random((4, 5)) < 0.6,
    "gaps": _gaps,
    "blank": _blank,
    "odd": np.array([np.nan, -np.inf, np.inf, -0.0, 1.5, np.nan]),
    "t": _random.normal(size=(2, 3, 4)),
    "sq": _random.normal(size=(2, 3, 3)),
    "v": _random.normal(size=5),
    "k": np.array([3, 0, 3, 1, 3]),
    "s": np.array(2.5),
    "e": np.zeros((0, 3)),
    "out": np.full((4, 5), 7.0),
    "row": np.full(5, 7.0),
}

_TOTALS = (
    "x; i; m; half; z, 0; e, 0; x, (0, 1), keepdims=True; i, 1, 'f4'; u, dtype='u1'; a=x, axis=-1; "
    "x, 0, out=row; x, 0, None, row, where=m; i, where=m[0], initial=2; m, where=~m; gaps, 1"
)
_EXTREMES = (
    "x; u, 1; m, 0; gaps, 1; blank, 1; x, keepdims=True; x, 0, row; i, 0, initial=3; "
    "gaps, 1, where=m, initial=0.25; e, 0, initial=1; odd"
)
_MEANS = (
    "x; i, 0; half, 1; z, 1; x, dtype='f4'; x, 0, out=row; x, (0, 1), keepdims=True; gaps, 1; "
    "blank, 1; y, 1, where=m; u, where=m[0]; z, where=m; half, where=m; e, 0"
)
_SPREADS = f"{_MEANS}; gaps, 1, ddof=1; x, correction=1; x, 1, ddof=1, where=m; gaps, 1, ddof=4"
_POSITIONS = "x; i, 1; gaps, 0; x, 1, keepdims=True; gaps, 0, out=k"
_RUNNING = "x; u, 0; gaps, 1; i, 1, 'f4'; y, 0, out=out"
_MEDIANS = (
    "x; v; u, 0; m, 1; half, 1; t, (0, 2); t, -1, keepdims=True; gaps, 1; blank, 1; s; e, 0; "
    "x, 0, row; odd; t, keepdims=True"
)
_LIKE = "x, shape=(2, 3); i, 'f4', 'F', shape=(3, 2); x, shape=4; x, shape=()"
_CONVERSIONS = "x, like=s; i, 'f4', like=s; x.T, like=s; s, like=s"
_SHIFTS = "x; v; t, 1; t, axes=(0, -1); e"

#: For each function, its argument lists with semicolons between them.
FUNCTIONS = {
    "all any": "m; x, 0; m, 1, keepdims=True; m, 0, where=m[::-1]; m, 0, m[0].copy(); e",
    "allclose isclose": (
        "x, x + 1e-9; x, y, 0.5; x, y, atol=1; odd, odd; odd, odd[::-1], equal_nan=True; i, 3; "
        "u, u[::-1], atol=99; 1.5, odd; z, z; m, m; odd, np.inf; y, y * 1.1, rtol=abs(x)"
    ),
    "amax amin max min nanmax nanmin": _EXTREMES,
    "angle": "z; z, deg=True; y; i",
    "append": "x, v; x, y, 0; k, 1.5",
    "arange": "5, like=s; 1, 2, 0.25, like=s; 3, dtype='f4', like=s; stop=3, like=s; "
    "np.uint64(3), like=s; 1, 5, np.uint64(2), like=s",
    "argmax argmin nanargmax nanargmin": _POSITIONS,
    "argsort sort": "x; x, 0; x, None; odd, stable=True; i, kind='stable'",
    "argwhere flatnonzero": "m; i; s; e",
    "around round": "x; x, 2; i, -1; z, 1; x, decimals=1, out=out",
    "array": f"{_CONVERSIONS}; v, ndmin=3, like=s; x, order='F', copy=None, like=s",
    "array_equal": "x, x; x, y; x, v; odd, odd; odd, odd, equal_nan=True; s, 2.5",
    "array_split": "x, 3; x, [1, 3], axis=1",
    "asanyarray asarray ascontiguousarray asfortranarray": _CONVERSIONS,
    "astype": "x, 'f4'; i, 'i2', copy=False",
    "atleast_1d atleast_2d atleast_3d": "s; v; x; t; s, v",
    "average": (
        "x; i, 0, returned=True; x, weights=u; y, 1, v, True; i, 0, u, keepdims=True; y, weights=u"
    ),
    "bincount": "k; k, minlength=7; k, v; u.ravel(), y.ravel(); k, odd[:5]; m[0]; k[:0]; k, k, 6",
    "block": "[x, y]; [[x, y], [y, x]]; [[v], [v]]; [s, v, 1]; [[[x]], [[x]]]; x",
    "broadcast_arrays": "x, v; s, v, x, subok=True",
    "broadcast_to": "v, (2, 5); s, shape=3",
    "can_cast": "i, 'f4'; x, 'f4'; x, to='f4', casting='same_kind'",
    "clip": "x, -1, 1; i, 0.5, None; x, y, v; x, a_min=0, a_max=1; x, 0, 1, out; 0.5, x, 9; "
    "m, 3, u; i, 0.5, y",
    "column_stack dstack hstack vstack": "(x, y),; [v, k]; [s, s]; [t, t]",
    "common_type": "y; i, y",
    "compress": "m[0], x, 1; m[0], x; m[:, 0], x, axis=0",
    "concatenate": (
        "(x, y),; [x, i], 1; [x, v], axis=None; [x, i], dtype='f4'; [x[:1], y[1:]], out=out; t; "
        "[x, y], dtype='i4', casting='unsafe'; [e, e]"
    ),
    "copy": "x; x.T, 'C'",
    "copyto": "out, y; out, v, where=m; out, 3; i, x, 'unsafe'; dst=out, src=1.5, where=m[0]",
    "count_nonzero": "m; i, 0; i, axis=(0, 1), keepdims=True",
    "cross": "sq, sq[::-1]; sq, sq[0, 0]; t, t[::-1], axis=1; t, sq[..., :1].mT, 1, 2, 0",
    "cumprod cumsum nancumprod nancumsum": _RUNNING,
    "cumulative_prod cumulative_sum": "v; i, axis=1, include_initial=True; x, axis=0, out=out",
    "delete": "x, 1, 0; x, slice(1, None, 2), axis=1; x, k; v, m[0]; v, (); v, [0, -1]",
    "diag diagflat": "v; v, 2; k, -1; x; x, k=-1; v[:0], 1",
    "diagonal": "x; t, 1, 2, 0",
    "diff": "x; u, 2, 0; m; x, prepend=0; x, 1, 0, y, y",
    "dot": "x, v; x, y.T; v, v; t, x; t, t.mT; y, 2.0; s, x; x[:, 0], x, out=row",
    "dsplit": "t, 2",
    "einsum": (
        "'ij,kj', x, y; 'ij->ji', x; 'ij->', i; 'aii->ai', sq; 'aii', sq; '...ij,...jk', sq, t; "
        "'ij,ij->i', x, z; 'i,j', v, k; 'ij,j,kj->ik', x, v, y, optimize=True; 'ij,ij', m, m; "
        "'ij,ij->j', x, x[:1], out=row; 'ij,j', y, y[0], dtype='f8'; ',i', s, v; 'Ba', x; "
        "'i...,i...', t, t[:, 0]; 'ij,kl,jl->ik', x, y, x.T @ x; 'ij,ik', e, e"
    ),
    "empty": "(0, 2), like=s; 0, 'i1', like=s",
    "empty_like": "x, shape=(0, 2); x, 'i1', shape=0",
    "expand_dims": "x, 1; x, axis=(0, -1)",
    "extract": "m, x; i, y",
    "eye": "3, like=s; 2, 4, 1, 'i4', 'F', like=s",
    "fft.fftshift fft.ifftshift": _SHIFTS,
    "fft.fft fft.hfft fft.ifft fft.irfft": "z; y, 6, 0; i, norm='ortho'",
    "fft.fft2 fft.ifft2": "z; t, (2, 6), (0, 2); y, norm='forward'",
    "fft.ihfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftn": "t; y, norm='ortho'",
    "diag_indices_from tril_indices_from triu_indices_from": "sq[0]",
    "fft.fftn fft.ifftn": "x, out=z; z, (2, 6), (0, 1)",
    "ix_": "k, m[0]; k",
    "linalg.cholesky": "sq @ sq.mT; x @ x.T, upper=True",
    "linalg.det linalg.inv linalg.slogdet": "sq; i[:, :4]; z[:, 1:]",
    "linalg.multi_dot": "[x, x.T, x]; [v, x.T, y, v]; [x.T, x, v]",
    "linalg.solve": "sq, t; x[:, :4], k[:4]",
    "linspace": "s, 4; v, 9, 4, False, True; y, y[0] + 1, 3, axis=-1; s, 9, 5, dtype='i4'",
    "logspace": "s, 1, 4; v, 0, 3, base=2; s, 1j, 1",
    "fill_diagonal": "out, 0; out.T, s; x, v; i, [1.5, 2]; x.T[:, :2], k, True; sq[:, :2, :2], v",
    "fix isneginf isposinf": "x; odd",
    "flip": "t; t, 1; t, axis=(0, 2)",
    "fliplr flipud matrix_transpose linalg.matrix_transpose": "x; t",
    "full": "(2, 3), 7, like=s; 2, 1.5, 'f4', like=s",
    "full_like": "x, 3, shape=2; i, fill_value=2.5, dtype='f4', shape=(1, 2)",
    "gradient": "x; u, 2.0; y, 0.5, 3; t, axis=-1; z, axis=(1,)",
    "hsplit split vsplit": "t[:, :2], 2; x, [1, 2]",
    "identity": "3, like=s; 2, 'i1', like=s",
    "imag real iscomplex iscomplexobj isreal isrealobj ndim shape": "x; z; s",
    "inner": "x, y; v, v; s, x",
    "isin": "i, k; x, x[0], invert=True; k, [0, 1], kind='sort'",
    "kron": "x, i; v, t; s, v",
    "linalg.cross": "sq, sq[::-1]; t, t[::-1], axis=-2",
    "linalg.diagonal": "t; t, offset=1",
    "linalg.matmul": "sq, t",
    "linalg.matrix_norm": "t; i, ord=1; z, ord=-1; t, ord=np.inf, keepdims=True; y, ord=-np.inf",
    "linalg.matrix_power": "sq, 0; sq, 1; sq, 2; sq, 11; i[:, :4], n=3",
    "linalg.norm": "t; v, 1; x, 'fro'; t, np.inf, (2, 0), True; i, axis=1; z, 3, 0; s",
    "linalg.outer": "v, k",
    "linalg.tensordot tensordot": "x, y; t, x, axes=1; t, sq, axes=([0, 1], [0, 2])",
    "linalg.trace": "t; i, offset=1, dtype='f4'",
    "linalg.vecdot": "z, x; x, y, axis=0",
    "linalg.vector_norm": (
        "t; z, axis=0; i, ord=0; y, ord=1; x, ord=np.inf; x, ord=-np.inf; half; e; "
        "t, axis=(0, 2), keepdims=True, ord=-1.5"
    ),
    "may_share_memory shares_memory": "x, y; e, e",
    "mean nanmean": _MEANS,
    "median nanmedian": _MEDIANS,
    "meshgrid": "v, k[:3]; v, k, v[:2], indexing='ij'; v, k[:3], sparse=True",
    "moveaxis": "t, 0, -1; t, source=[0, 1], destination=[2, 0]",
    "nan_to_num": "odd; odd, False, 1, 2, 3; odd.astype('f4'); z; i",
    "nanprod nansum prod sum": _TOTALS,
    "nanstd nanvar std var": _SPREADS,
    "nonzero": "m; k",
    "ones zeros": "(2, 3), like=s; 2, 'i1', 'F', like=s",
    "ones_like zeros_like": _LIKE,
    "outer": "x, k; x[:, 0], v, out",
    "pad": (
        "x, 1; i, (1, 2), constant_values=2.7; m, [[1], [2]]; "
        "x, ((0, 1), (2, 0)), constant_values=((1, 2), (3, 4)); "
        "t, 2, 'edge'; x, (9, 17), 'reflect'; x, (17, 9), 'symmetric'; x.T, (23, 6), mode='wrap'; "
        "x[:1], 2, 'reflect'; e, 1; x, 0, 'empty'; v, 3, 'reflect', reflect_type='even'"
    ),
    "place putmask": "x, m, v; i, m, 3; x.T, m, y; y, i, [1, 2]; x, m & False, v[:0]",
    "put": (
        "x, k, v; x, [0, 1], x[::-1, 0]; odd, 3, 0.0; s, 0, 1; z, 0, z[0, 0].conj(); i, k, [1, 2]; "
        "x[::-1, 1::2], [0, -3], 9; x.T, k * 9, v, 'wrap'; v, k - 2, 1, mode='clip'; v, k, v[:0]"
    ),
    "put_along_axis": (
        "x, k[None, :], 0, 0; x.T, k[:, None], v[:, None], -1; "
        # An older NumPy reads what it has just written.
        + ("v, k, v[::-1], None" if NUMPY >= "2.4.0" else "v, k, -v, None")
    ),
    "ptp": "x; u, 0; x, 0, row; x, keepdims=True",
    "ravel": "x; x, 'F'; x.T, order='K'",
    "repeat": "x, 2; x, k, 1; x, repeats=2, axis=0",
    "reshape": "x, -1; x, (5, 4), order='F'",
    "result_type": "y, 1.0; i, u; y, 'i8'; x, object",
    "roll": "x, 2; x, 1, 0; x, shift=(1, -2), axis=(0, 1)",
    "rollaxis": "t, 2; t, 0, 3",
    "rot90": "x; x, 2; t, -1, (2, 0); x, k=4",
    "searchsorted": "np.sort(v), x; np.sort(k), 3, 'right'; v, x, sorter=np.argsort(v)",
    "select": "[m, x > 0], [y, i]; [m], [1], 2.5; [m[0], m], [i, 3], default=u",
    "size": "x; x, 1",
    "lib.stride_tricks.sliding_window_view": "v, 2; x, (2, 3); x, 2, -1; x, (2, 2), axis=(0, 0)",
    "squeeze": "x[None, :1]; x[None, :1], 1",
    "stack": "[x, y]; (v, k), -1; [v] * 4, out=out; [x, i], dtype='f4'",
    "swapaxes": "t, 0, 2",
    "take": "x, k; x, k, 1; x, indices=k * 9, axis=0, mode='wrap'; v, k, out=row; x, 2",
    "take_along_axis": "x, np.argsort(y), 1; x, k, None",
    "tile": "v, 2; x, reps=(2, 1, 2)",
    "trace": "x; t, 1, 1, 2; i, dtype='f4'",
    "transpose": "t; t, (1, 0, 2); t, axes=[0, 2, 1]",
    "tril triu": "x; t, 1; v, k=-1",
    "union1d": "i, k",
    "unique": (
        "i; odd; odd, equal_nan=False; i, True, True, True; odd, True, True, True; e; "
        "k, return_counts=True"
    ),
    "unique_all unique_counts unique_inverse": "i; m",
    "unique_values": "s; e",  # NumPy leaves these in any order.
    "unravel_index": "k, (2, 2); u, (4, 8, 8), 'F'; k[0], shape=9",
    "unstack": "t; t, axis=1",
    "vdot": "z, x; v, k",
    "where": "m; m, x, y; i, 1, y; m, 0.5, 2; True, x, 0",
}
CALLS = {
    name: [f"np.{name}({arguments.strip()})" for arguments in lists.split(";")]
    for names, lists in FUNCTIONS.items()
    for name in names.split()
}


def assert_same(got, want, device, call=""):
    """Compare a result with NumPy's, whose arrays and scalars must be arrays on the device."""
    if isinstance(want, list | tuple):
        assert isinstance(got, list if isinstance(want, list) else tuple), call
        assert getattr(got, "_fields", ()) == getattr(want, "_fields", ()), call
        for part, wanted in zip(got, want, strict=True):
            assert_same(part, wanted, device, call)
    elif isinstance(got, nd.Array):
        want = np.asarray(want)
        assert (got.device, got.dtype, got.shape) == (device, want.dtype, want.shape), call
        tolerance = 20 * np.finfo(want.dtype).eps if want.dtype.kind in "fc" else 0
        np.testing.assert_allclose(got.numpy(), want, tolerance, tolerance, err_msg=call)
    else:
        assert not isinstance(want, np.ndarray | np.number), call
        assert got == want, call


def _held(host, device):
    """Return a copy in a dtype that the device has."""
    return host.astype(
        host.dtype if device.fp64 else {"d": "f", "D": "F"}.get(host.dtype.char, host.dtype)
    )


def check_call(call, device, guard="raise"):
    """Make a call on NumPy's arrays and on ours. Return the bytes that ours moved each way."""
    code = compile(call, "<call>", "eval")
    hosts = {name: _held(INPUTS[name], device) for name in code.co_names if name in INPUTS}
    arrays = {name: nd.asarray(host, device=device) for name, host in hosts.items()}
    with warnings.catch_warnings(action="ignore"):
        want = eval(code, {"np": np, "inspect": inspect, **hosts})
    before = nd.stats()
    with nd.transfer_guard(guard):
        got = eval(code, {"np": np, "inspect": inspect, **arrays})
    after = nd.stats()
    assert_same(got, want, device, call)
    for name, host in hosts.items():  # What NumPy wrote is written, and nothing else.
        assert_same(arrays[name], host, device, f"{name} after {call}")
        assert (got is arrays[name]) or (want is not host) or "out" not in call, call
    return (
        after.bytes_uploaded - before.bytes_uploaded,
        after.bytes_downloaded - before.bytes_downloaded,
    )
