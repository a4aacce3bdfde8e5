"""Histograms, quantiles and their kin against NumPy, on seeded shapes, strides and dtypes."""

import doctest
import warnings

import numpy as np
import pytest
from conftest import STRESS
from matching import held_by
from reference import NUMPY

import ndbridge as nd
import ndbridge.numpy
from ndbridge.numpy import _histograms, _statistics
from ndbridge.numpy._table import FUNCTIONS

REAL = [np.dtype(name) for name in ("f4", "f8", "i2", "i8", "u1")]


class Draws:
    """Random arguments. Each array is on the host and on the device, with the same strides."""

    def __init__(self, seed, device):
        self.rng, self.device = np.random.default_rng(seed), device

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, most=40):
        return int(self.rng.integers(1, most))

    def shape(self):
        return tuple(self.size(7) for _ in range(self.size(4)))

    def array(self, shape, dtypes=REAL, odd=()):
        dtype = self.pick(*held_by(self.device, [np.dtype(t) for t in dtypes]))
        step, shape = self.pick(1, 2, -1), np.atleast_1d(shape)
        values = self.rng.normal(size=(2, abs(step) * shape[0], *shape[1:])) * 4
        values = values.round(self.pick(0, 1, 9))  # with ties, and values on the edges of bins
        values = values[0] + 1j * values[1] if dtype.kind == "c" else values[0]
        host = np.array(abs(values) if dtype.kind == "u" else values, dtype, order=self.pick(*"CF"))
        if odd and dtype.kind == "f" and self.pick(True, False):
            host[self.rng.random(host.shape) < 0.2] = self.pick(*odd)
        return Both(host[::step], nd.asarray(host)[::step])


class Both:
    def __init__(self, host, array=None):
        self.host, self.array = host, nd.asarray(host) if array is None else array


def side(name, value):
    if isinstance(value, list | tuple):
        return type(value)(side(name, item) for item in value)
    return getattr(value, name) if isinstance(value, Both) else value


def assert_near(got, want, exact=False):
    if isinstance(want, list | tuple):
        for part, wanted in zip(got, want, strict=True):
            assert_near(part, wanted, exact)
        return
    want = np.asarray(want)
    narrowed = {"d": "f", "D": "F"}.get(want.dtype.char, want.dtype)
    assert isinstance(got, nd.Array) and got.shape == want.shape
    assert got.dtype == (want.dtype if got.device.fp64 else narrowed)
    slack = 0 if exact or got.dtype.kind not in "fc" else 200 * np.finfo(got.dtype).eps
    scale = np.max(abs(want[np.isfinite(want)]), initial=1) if slack else 0
    np.testing.assert_allclose(got.numpy(), want, slack, slack * scale)


def check(function, *args, **options):
    def on(name):
        return function(*side(name, args), **{k: side(name, v) for k, v in options.items()})

    with warnings.catch_warnings(action="ignore"):
        want = on("host")
    with nd.transfer_guard("raise"):
        assert_near(on("array"), want)


def histogram(d):
    shape = d.pick(d.shape(), d.size(400), 0)
    bins = d.pick(d.size(), 8, [-9, -1, 0, 0, 2.5, 7], Both(np.arange(-4, 5, dtype="f4")))
    span = d.pick(None, (-4, 4), (1, 1))
    x = d.array(shape, odd=(np.nan, np.inf) if span else ())
    weights = d.pick(None, d.array(shape, ["f8", "f4", "i8"]))
    check(np.histogram, x, bins, span, weights=weights)
    check(np.histogram, x, 4, span, density=True)
    check(np.histogram_bin_edges, x, 5, span)


def histogramdd(d):
    n = d.pick(d.size(200), 0)
    x, y, weights = d.array(n), d.array(n), d.pick(None, d.array(n))
    bins = d.pick(4, (2, 8), [[-9, 0, 1, 9], 2], [-3, 0, 3])
    check(np.histogram2d, x, y, bins, d.pick(None, [(-4, 4), (0, 8)]), weights=weights)
    check(np.histogramdd, d.array((n, 3)), (2, 4, 1), density=d.pick(True, False))


def quantile(d):
    shape, name = d.shape(), d.pick("quantile", "percentile", "nanquantile", "nanpercentile")
    axis = d.pick(None, 0, -1, tuple(range(len(shape)))[::2])
    whole = 1 if "quantile" in name else 100
    q = d.pick(0.5 * whole, 0.0, whole, [0.25 * whole, whole, 0.125 * whole], [[0.75 * whole]])
    if "nan" in name and np.ndim(q) == 2:
        q = q[0]  # NumPy's versions differ on where the axes of q go.
    x = d.array(shape, odd=(np.nan,))
    if x.host.dtype == "f4" and np.ndim(q) and "nan" in name:
        q = q[0]  # NumPy's dtype there depends on which slices are all NaN.
    for method in _statistics._METHODS:
        if method == "closest_observation" and NUMPY < "2.0.1":
            continue  # It breaks ties the wrong way.
        check(getattr(np, name), x, q, axis, method=method, keepdims=d.pick(True, False))


def partition(d):
    x = d.array(d.pick(d.shape(), 3000, (3, 900)), odd=(np.nan, -0.0))
    axis = d.pick(0, -1)
    ranks = d.rng.integers(-x.host.shape[axis], x.host.shape[axis], d.size(4)).tolist()
    with nd.transfer_guard("raise"):
        values = np.partition(x.array, ranks, axis)
        taken = np.take_along_axis(x.array, np.argpartition(x.array, ranks, axis), axis)
    for got in (values.numpy(), taken.numpy()):
        cuts = sorted(rank % got.shape[axis] + i for rank in ranks for i in (0, 1))
        parts = [np.sort(part, axis) for part in np.split(got, cuts, axis)]
        np.testing.assert_array_equal(np.concatenate(parts, axis), np.sort(x.host, axis))


def at(d):
    ufunc, n = d.pick(np.add, np.subtract, np.multiply, np.minimum, np.maximum), d.size()
    target = d.array((5, 4), [*REAL, "c8"] if ufunc is np.add else REAL, odd=(np.nan,))
    rows, columns = (Both(d.rng.integers(-4, 4, n)) for _ in range(2))
    key = d.pick(rows, (rows, columns), (slice(None, None, -2), columns), (1, ...), ([],))
    shape = target.host[side("host", key)].shape
    values = d.pick(2, d.array(shape, [target.host.dtype], odd=(np.nan,)))
    check(lambda a, *rest: ufunc.at(a, *rest) or a, target, key, values)


def cov(d):
    n, rowvar = d.size() + 3, d.pick(True, False)
    x = d.array((3, n) if rowvar else (n, 3), [*REAL, "c16"], odd=(np.nan,))
    y = d.pick(None, d.array(n))
    counts, weights = Both(d.rng.integers(1, 4, n)), Both(d.rng.random(n).astype("f4") + 1)
    check(np.cov, x, y, rowvar, d.pick(True, False), d.pick(None, 0, 2))
    check(np.cov, x, y, rowvar, fweights=d.pick(None, counts), aweights=d.pick(None, weights))
    check(np.cov, d.array(n))
    check(np.corrcoef, x, y, rowvar)


def interp(d):
    n = d.size(9)
    xs = Both(np.sort(d.rng.permutation(17)[:n] - 8))
    x, ys = d.array(d.pick(d.shape(), 0), odd=(np.nan, np.inf)), d.array(n, odd=(np.inf, np.nan))
    check(np.interp, x, xs, ys, d.pick(None, -1), d.pick(None, np.nan))
    check(np.interp, d.array(9), xs, d.array(n), period=d.pick(20, -17.5))
    check(np.digitize, x, d.pick(xs, Both(xs.host[::-1]), [1, 1]), d.pick(True, False))


def convolve(d):
    dtypes = [*REAL, "c8"]
    a, v = (d.array(d.size(d.pick(6, 30, 300)), dtypes, odd=(np.nan,)) for _ in range(2))
    for mode in ("full", "same", "valid"):
        check(d.pick(np.convolve, np.correlate), a, v, mode)


@pytest.mark.parametrize(
    "case", [histogram, histogramdd, quantile, partition, at, cov, interp, convolve]
)
def test_like_numpy(case, device, no_leaks):
    for seed in range(150 if STRESS else 40 if device.id == "cpu" else 2):
        try:
            case(Draws(seed, device))
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise


@pytest.mark.parametrize("dtype", ["?", "f2", "c8"])
def test_at_by_a_sort(dtype, cpu):
    """The cpu has no loop for these, and so takes the route of the other devices."""
    rng = np.random.default_rng(0)
    rows, values = Both(rng.integers(0, 9, 50)), Both(rng.integers(0, 3, 50).astype(dtype))
    check(
        lambda a, *rest: np.maximum.at(a[2:], *rest) or a, Both(np.zeros(12, dtype)), rows, values
    )


def test_ranks_of_long_rows(device):
    """A GPU selects these, and does not sort."""
    rows = np.random.default_rng(0).standard_normal((3, 70_000), "f4")
    rows[1, 5], rows[2] = np.nan, rows[2].round()
    for x in (Both(rows), Both(rows[:, 1:])):
        check(np.median, x, 1)
        check(np.quantile, x, [0, 0.3, 1], 1)
        check(np.quantile, x, 0.7, 1, method="nearest")


@pytest.mark.parametrize("dtype", ["i8", "f4"])
def test_add_at_reads_its_indices_before_it_writes(dtype, device):
    def add(a, indices):
        np.add.at(a, indices, 3)
        np.add.at(a[2:], indices, a[:6])
        np.add.at(a[::2], indices - 4, 1)
        return a

    check(add, Both(np.arange(9).astype(dtype)), Both(np.array([1, 1, 0, 3, 1, 2])))
    check(lambda a: np.add.at(a, a, 1) or a, Both(np.array([1, 2, 1, 0])))


def test_values_beside_even_edges_are_binned_exactly(device):
    edges = np.linspace(0.1, 0.7, 50, dtype="f4")
    check(
        np.histogram,
        Both(np.concatenate([np.nextafter(edges, to) for to in (0, edges, 1)])),
        Both(edges),
    )


@pytest.mark.parametrize(
    "call",
    [
        *("histogram(x, 0)", "histogram(x, [2, 1])", "histogram(x, 2, (1, 0))", "histogram(x / 0)"),
        *("histogram(x, weights=x[1:])", "histogram(x, 2.5)", "histogram2d(x, x[1:])"),
        *("digitize(x, [0, 2, 1])", "quantile(x, 1.5)", "percentile(x, 1, method='x')"),
        *("quantile(x, 0.5, 1)", "partition(x, 4)", "partition(x, 1.5)", "cov(x, x[1:])"),
        *("cov(x, fweights=x / 2)", "cov(x, aweights=-x)", "interp(x, x, x[1:])"),
        *("interp(x, x[:0], x[:0])", "convolve(x, x[:0])", "correlate(x, x, 'x')"),
        *("convolve(x[None], x)", "add.at(x, [0, 4], 1)", "add.at(x, [0, 1], x)"),
    ],
)
def test_raises_like_numpy(call, cpu):
    with pytest.raises((TypeError, ValueError, IndexError)) as expected, np.errstate(all="ignore"):
        eval(f"np.{call}", {"np": np, "x": np.arange(4.0)})
    with pytest.raises(expected.type):
        eval(f"np.{call}", {"np": np, "x": nd.arange(4.0)})


def test_the_docstrings_examples(cpu):
    homes = (_histograms.__name__, _statistics.__name__)
    names = {f.__name__ for f, ours in FUNCTIONS.items() if ours.__module__ in homes}
    for name in names - {"histogram_bin_edges"}:
        text = getattr(ndbridge.numpy, name).__doc__
        example = doctest.DocTestParser().get_doctest(text, {"np": ndbridge.numpy}, name, None, 0)
        assert doctest.DocTestRunner().run(example) == (0, 1), name


@pytest.mark.parametrize("distinct", [3, 1000, 2**40])
def test_argpartition_of_a_long_row_whose_keys_look_alike(cpu, distinct):
    host = np.random.default_rng(distinct).integers(distinct, size=90_000)
    ranks = [0, 777, 50_000]
    order = np.argpartition(nd.asarray(host, device=cpu), ranks).numpy()
    parts = np.split(host[order], [cut for rank in ranks for cut in (rank, rank + 1)])
    np.testing.assert_array_equal(np.concatenate([np.sort(p) for p in parts]), np.sort(host))
    np.testing.assert_array_equal(np.sort(order), np.arange(host.size))


@pytest.mark.parametrize("where", ["left", "right"])
def test_a_search_for_values_that_mostly_ascend(cpu, where):
    ends, values = np.arange(300.0).repeat(2), np.linspace(-2, 305, 3000).round()
    values[[40, 1100, 2000]] = 250, np.nan, -np.inf
    found = np.searchsorted(*(nd.asarray(x, device=cpu) for x in (ends, values)), where)
    np.testing.assert_array_equal(found.numpy(), np.searchsorted(ends, values, where))


@pytest.mark.parametrize("dtype", "bBiIl")
def test_isin_of_integers_in_a_narrow_range(cpu, dtype):
    limits = np.iinfo(dtype)
    for low in (limits.min, 0, limits.max - 9):
        values = np.array([*range(low, low + 10), limits.min, limits.max] * 2, dtype)
        members = values[[1, 4, 4, 9]]
        found = np.isin(*(nd.asarray(x, device=cpu) for x in (values, members)))
        np.testing.assert_array_equal(found.numpy(), np.isin(values, members))
