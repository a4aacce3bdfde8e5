"""One call of each routine, for the stress tests. A new routine needs only a row.

Each takes a real matrix of any shape, leaves it as it is, and gives the same arrays every time.
Its work is about in proportion to the matrix's size, unless it is in CUBIC.
"""

import numpy
from numpy.testing import assert_allclose

import ndbridge as nd
import ndbridge.numpy as np


def matrix(shape, seed=0):
    """Returns values in (0, 1) on the default device."""
    host = numpy.random.default_rng(seed).uniform(0.01, 0.99, shape)
    return nd.asarray(host, dtype=nd.float64 if nd.get_default_device().fp64 else nd.float32)


def on_host(result):
    return [numpy.asarray(part) for part in (result if isinstance(result, tuple) else [result])]


def assert_alike(got, expected, name):
    """Allows for sums in another order."""
    for part, right in zip(got, expected, strict=True):
        if not numpy.array_equal(part, right):
            assert_allclose(part, right, rtol=1e-3, atol=1e-4 * abs(right).max(), err_msg=name)


def tall(x):
    return x.T if x.shape[0] < x.shape[1] else x


def squares(x):
    """Cuts a matrix into a stack of well-conditioned square ones."""
    rows, side = tall(x).shape
    return tall(x)[: rows - rows % side].reshape(-1, side, side) + side * np.eye(
        side, dtype=x.dtype
    )


def symmetric(x):
    return (stack := squares(x)) + stack.mT


def labels(x, count=100):
    return (x * count).astype(np.int64)


def holes(x):
    return np.where(x < 0.05, np.nan, x)


def rng():
    return nd.random.default_rng(1)


def add_at(x):
    totals = np.zeros(100, x.dtype)
    np.add.at(totals, labels(x), x)
    return totals


def shuffle(x):
    rng().shuffle(shuffled := x.copy())
    return shuffled


def write_through_mask(x):
    (y := x.copy())[x > 0.5] = 0
    return y


def put_in_place(x):
    np.put_along_axis(y := x.copy(), np.argmax(x, 1, keepdims=True), 0, 1)
    np.put(y, labels(x, x.size), 1)
    np.place(y, x > 0.9, x[0])
    np.fill_diagonal(y, 2)
    return y


def drawn(*names, arguments):
    """Returns a routine that draws from some distributions, given the same parameters."""
    return lambda x: tuple(getattr(rng(), name)(*arguments(x)) for name in names)


def softmax(x):
    e = np.exp(x - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


LINEAR = {
    "softmax": softmax,
    "stencil": lambda x: x[1:-1, 1:-1] + x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2],
    "moments": lambda x: (x.mean(0), x.var(0), x.std(1), x.prod(0), x.argmax(0), x.argmin(1)),
    "special": lambda x: nd.erf(x) + nd.gammaln(x) + nd.logit(x),
    "cumsum": lambda x: (x.cumsum(0), x.cumsum(1)),
    "gather": lambda x: x[labels(x[:, 0], len(x))],
    "mask": lambda x: (x[x > 0.5], write_through_mask(x), *np.nonzero(x > 0.5)),
    "add_at": add_at,
    "sort": lambda x: (np.sort(x, 0), np.sort(x, 1)),
    "argsort": lambda x: (np.argsort(x, 0, kind="stable"), np.argsort(x, 1, kind="stable")),
    "partition": lambda x: (np.partition(x, 1, 0)[1], np.partition(x, 1, 1)[:, 1]),
    "unique": lambda x: np.unique(labels(x, x.size), return_inverse=True, return_counts=True),
    "isin": lambda x: np.isin(labels(x, x.size), labels(1 - x, x.size)),
    "searchsorted": lambda x: np.searchsorted(np.sort(x, None), x),
    "median": lambda x: (np.median(x, 0), np.median(x, 1)),
    "quantile": lambda x: (np.quantile(x, [0.1, 0.7], 0), np.quantile(x, 0.3, 1)),
    "nanquantile": lambda x: tuple(np.nan_to_num(np.nanquantile(holes(x), 0.3, i)) for i in (0, 1)),
    "nanmedian": lambda x: tuple(np.nan_to_num(np.nanmedian(holes(x), i)) for i in (0, 1)),
    "nanvar": lambda x: (np.nanvar(holes(x)), np.nancumsum(holes(x), 0)),
    "histogram": lambda x: (*np.histogram(x, 50), *np.histogram(x, x.size // 4, weights=x)),
    "histogram2d": lambda x: np.histogram2d(x.ravel(), x.T.ravel(), 20),
    "bincount": lambda x: (
        np.bincount(labels(x).ravel()),
        np.bincount(labels(x).ravel(), x.ravel()),
    ),
    "digitize": lambda x: np.digitize(x, np.linspace(0, 1, x.size, dtype=x.dtype)),
    "interp": lambda x: np.interp(x, np.linspace(0, 1, x.size, dtype=x.dtype), x.ravel()),
    "convolve": lambda x: np.convolve(x.ravel(), x.ravel()[:9]),
    "gradient": lambda x: (*np.gradient(x), np.diff(x, 2)),
    "pad": lambda x: (np.pad(x, 2, "reflect"), np.pad(x, (1, 2), "wrap"), np.pad(x, 1)),
    "joining": lambda x: (
        np.roll(x, 1, (0, 1)),
        np.tile(x, 2),
        np.repeat(x, 2, 0),
        np.hstack([x, x]),
    ),
    "delete": lambda x: (np.delete(x, labels(x[1:, 0], len(x)), 0), np.compress(x[0] > 0.5, x, 1)),
    "put": put_in_place,
    "triangles": lambda x: (np.tril(x), np.triu(x, 1), *np.tril_indices_from(x), np.trace(x)),
    "indices": lambda x: (*np.unravel_index(labels(x, x.size), x.shape), np.argwhere(x > 0.5)),
    "select": lambda x: np.select([x < 0.2, x < 0.7], [x, -x], np.average(x, weights=x)),
    "kron": lambda x: np.kron(x, x[:2, :2]),
    "norm": lambda x: (np.linalg.norm(x), np.linalg.norm(x, 1), np.linalg.norm(x, 3, axis=1)),
    "einsum": lambda x: (np.einsum("ij,ij->i", x, x), np.einsum("ij,kj,k->i", x, x, x[:, 0])),
    "fft": lambda x: (np.fft.fft(x, axis=0), np.fft.ifft(x, axis=1)),
    "fft2": lambda x: np.fft.fft2(x[1:, 1:]),
    "rfft": lambda x: np.fft.irfftn(np.fft.rfftn(x)),
    "gaussian_filter": lambda x: nd.ndimage.gaussian_filter(x, 2),
    "uniform_filter": lambda x: nd.ndimage.uniform_filter(x, len(x) // 2),
    "median_filter": lambda x: nd.ndimage.median_filter(x, 3),
    "grey_opening": lambda x: nd.ndimage.grey_opening(x, x.shape),
    "label": lambda x: nd.ndimage.label(nd.ndimage.binary_closing(x > 0.7))[0],
    "zoom": lambda x: nd.ndimage.zoom(x, 1.5, mode="mirror"),
    "uniform": lambda x: rng().uniform(0, x),
    "normal": lambda x: rng().normal(x, x),
    "exponential": lambda x: rng().exponential(x),
    "gamma": lambda x: rng().gamma(2 * x),
    "beta": lambda x: rng().beta(x + 1, 2),
    "poisson": lambda x: rng().poisson(30 * x),
    "binomial": lambda x: rng().binomial(labels(x), x),
    "integers": lambda x: rng().integers(0, labels(x) + 1),
    "one_parameter": drawn(
        *("chisquare", "geometric", "logseries", "pareto", "power", "rayleigh", "weibull"),
        arguments=lambda x: [x / 2 + 0.4],
    ),
    "two_parameters": drawn(
        *("f", "gumbel", "laplace", "logistic", "lognormal", "negative_binomial", "wald"),
        arguments=lambda x: [x + 2, x / 2 + 0.4],
    ),
    "noncentral": lambda x: rng().noncentral_chisquare(3, x),
    "vonmises": lambda x: rng().vonmises(0, x),
    "zipf": lambda x: rng().zipf(x + 2),
    "hypergeometric": lambda x: rng().hypergeometric(labels(x) + 5, 20, 10),
    "dirichlet": lambda x: rng().dirichlet(x[0] + 1, len(x)),
    "multinomial": lambda x: rng().multinomial(20, x / x.sum(1, keepdims=True)),
    "permuted": lambda x: (rng().permuted(x, axis=0), rng().permuted(x, axis=1)),
    "shuffle": shuffle,
    "choice": lambda x: rng().choice(x.size, x.shape, p=x.ravel() / x.sum()),
    "sample": lambda x: rng().choice(x.ravel(), x.size // 2, replace=False),
}

# These grow as the size times the shorter side.
CUBIC = {
    "matmul": lambda x: (tall(x).T @ tall(x), squares(x) @ squares(x)),
    "matrix_power": lambda x: np.linalg.matrix_power(squares(x), 3),
    "multivariate_normal": lambda x: rng().multivariate_normal(
        tall(x)[0], symmetric(x)[0], len(tall(x))
    ),
    "cov": lambda x: (np.cov(tall(x).T), np.corrcoef(tall(x).T)),
    "solve": lambda x: np.linalg.solve(squares(x), symmetric(x)),
    "many_sides": lambda x: np.linalg.solve(squares(x)[0], tall(x).T),
    "inv": lambda x: np.linalg.inv(squares(x)),
    "slogdet": lambda x: tuple(np.linalg.slogdet(squares(x))),
    "cholesky": lambda x: np.linalg.cholesky(symmetric(x)),
    "qr": lambda x: tuple(nd.linalg.qr(x)),
    "svd": lambda x: tuple(nd.linalg.svd(x, full_matrices=False)),
    "eigh": lambda x: tuple(nd.linalg.eigh(symmetric(x))),
    "eig": lambda x: tuple(nd.linalg.eig(squares(x))),
    "pinv": lambda x: nd.linalg.pinv(x),
    "lstsq": lambda x: np.linalg.lstsq(tall(x), tall(x).sum(1))[0],
}

ROUTINES = LINEAR | CUBIC
