"""nd.ndimage against SciPy, on seeded random calls."""

import math
import os
import warnings
import zlib

import numpy as np
import pytest

import ndbridge as nd

reference = pytest.importorskip("scipy.ndimage")

STRESS = os.environ.get("NDBRIDGE_STRESS") == "1"
MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
GRID_MODES = ["grid-mirror", "grid-constant", "grid-wrap"]
REALS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


class Call:
    """Draws an input, and the arguments that go with it."""

    def __init__(self, rng, device, takes_complex, least_rank):
        self.rng = rng
        # Off the cpu, each dtype and rank costs compiles.
        thorough = device.id == "cpu" or STRESS
        self.dtypes = [t for t in (REALS if thorough else ["u1", "f4"]) if device.fp64 or t != "f8"]
        dtype = self.pick(self.dtypes + ["c8"] * (takes_complex and thorough))
        rank = max(self.pick([1, 2, 2, 3] if thorough else [2]), least_rank)
        shape = [self.pick([1, 2, 3, 5, 8, 13, 37 + 100 * (rank < 3)]) for _ in range(rank)]
        values = rng.uniform(0 if dtype[0] in "u?" else -100, 100, [2 * n for n in shape])
        if dtype in ("?", "c8"):
            values = values > 40 if dtype == "?" else values + 1j * rng.permuted(values)
        self.whole, self.order = values.astype(dtype), rng.permutation(rank)
        steps = [self.pick([1, 1, 2, -2]) for _ in shape] if thorough else [-2, 1, 1][:rank]
        self.index = tuple(
            slice(n) if k == 1 else slice(None, None, k) for n, k in zip(shape, steps, strict=True)
        )
        self.input = self.view(self.whole)
        self.rank, self.keywords = rank, {}

    def view(self, whole):
        return whole[self.index].transpose(*map(int, self.order))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, **keywords):
        if self.rng.random() < 0.5:
            self.keywords |= keywords

    def axes(self):
        chosen = [a for a in range(self.rank) if self.rng.random() < 0.7] or [0]
        self.maybe(axes=[a - self.pick([0, self.rank]) for a in chosen])
        return len(self.keywords.get("axes", range(self.rank)))

    def axis(self):
        self.maybe(axis=self.pick(range(-self.rank, self.rank)))

    def borders(self, count=None):
        modes = [self.pick(MODES) for _ in range(count or 1)]
        cval = self.pick([0, 1] if self.input.dtype == bool else [0, 1, 7.25])
        self.keywords |= {"mode": modes if count else modes[0], "cval": cval}
        if self.input.dtype.kind != "c":
            outputs = [t for t in self.dtypes if t not in ("?", "u8")]
            self.maybe(output=np.dtype(self.pick(outputs)).type)

    def window(self, count, sizes=(1, 2, 3, 3, 4, 5)):
        shape = [self.pick(sizes) for _ in range(count)]
        self.maybe(origin=[int(self.rng.integers(n)) - n // 2 for n in shape])
        return shape

    def line(self, sizes):
        self.axis()
        self.borders()
        (size,) = self.window(1, sizes)
        self.keywords["origin"] = self.keywords.get("origin", [0])[0]
        return size

    def footprint(self, shape):
        footprint = self.rng.random(shape) < 0.7
        footprint.flat[self.rng.integers(footprint.size)] = True
        return footprint

    def weights(self, shape):
        weights = self.rng.integers(-4, 5, shape) / 4
        if self.input.dtype.kind in "fc" and "output" not in self.keywords:
            return weights + self.pick([0, 0, 1j]) * self.rng.permuted(weights)
        return weights

    def spline(self):
        orders = range(6) if len(self.dtypes) > 2 else [0, 1, 3]
        self.borders()
        self.keywords |= {"order": self.pick(orders), "mode": self.pick(MODES + GRID_MODES)}
        # SciPy's coefficients are inexact on a short axis that is reflected.
        if min(self.input.shape) < 30 and self.keywords["mode"] in ("reflect", "grid-mirror"):
            self.keywords["prefilter"] = False
        self.maybe(prefilter=False)

    def uniform(self, low, high, *shape):
        return self.rng.uniform(low, high, shape or self.rank)


def weighted(c):
    shape = c.window(c.axes())
    c.borders()
    return [c.weights(shape)]


def weighted_line(c):
    weights = c.weights(c.line([1, 2, 3, 4, 5, 9, 40]))
    return [weights + c.pick([0, 1, -1]) * weights[::-1]]


def gaussian(c):
    count = c.axes()
    c.borders(count)
    c.maybe(order=[c.pick([0, 1, 2, 3]) for _ in range(count)])
    c.maybe(truncate=2.5)
    c.maybe(radius=[c.pick([None, 0, 4]) for _ in range(count)])
    return [[c.pick([0, 0.7, 2, 6]) for _ in range(count)]]


def gaussian_line(c):
    c.axis()
    c.borders()
    c.maybe(order=c.pick([1, 2]))
    c.maybe(radius=3)
    return [c.pick([0.7, 2])]


def gaussian_derivatives(c):
    c.borders(c.rank)
    c.maybe(truncate=2.5)
    c.keywords["output"] = np.complex64 if c.input.dtype.kind == "c" else np.float32
    return [c.uniform(0.5, 2)]


def box(c):
    count = c.axes()
    c.borders(count)
    return [c.window(count, [1, 2, 3, 5, 35, 600])]


def box_line(c):
    return [c.line([1, 2, 3, 16, 17, 50, 300, 555])]


def edges(c):
    c.axis()
    c.borders(c.rank)
    return []


def laplace(c):
    c.borders(c.axes())
    return []


def neighbourhood(c):
    count = c.axes()
    shape = c.window(count, [1, 2, 3, 5, 11 if count < 3 else 4])
    c.borders()
    # Far beyond a short axis, SciPy reflects wrongly.
    if min(c.input.shape) < 5 and c.keywords["mode"] in ("reflect", "mirror"):
        c.keywords["mode"] = "wrap"
    c.keywords |= c.pick([{"size": shape}, {"footprint": c.footprint(shape)}])
    if c.rank == 1:  # SciPy's rank filter for one dimension takes only a whole box, and no list.
        c.keywords.pop("footprint", None)
        c.keywords |= {"size": shape, "origin": c.keywords.get("origin", [0])[0]}
        c.keywords.pop("output", None)
        if shape[0] > c.input.size:
            c.keywords["mode"] = "nearest"
    return []


def grey(c):
    neighbourhood(c)
    if "footprint" in c.keywords and "axes" not in c.keywords and c.input.dtype.char not in "?L":
        c.maybe(structure=c.rng.integers(0, 9, c.keywords["footprint"].shape) / 2)
    return []


def binary(c):
    count = c.axes()
    c.whole = c.whole * (c.rng.random(c.whole.shape) < c.pick([0.1, 0.95]))
    c.input = c.view(c.whole)
    c.maybe(iterations=c.pick([2, 3, 20, 0]))
    if c.rng.random() < 0.7:
        c.keywords["structure"] = c.footprint(c.window(count))
        if c.keywords.get("iterations") == 0:  # which might never end
            c.keywords["iterations"] = 33
    c.maybe(mask=c.rng.random(c.input.shape) < 0.7)
    c.maybe(border_value=1)
    c.keywords["brute_force"] = True  # SciPy's other way can write out of bounds.
    return []


def propagation(c):
    c.whole = c.whole * (c.rng.random(c.whole.shape) < c.pick([0.05, 0.6]))
    c.input = c.view(c.whole)
    half = c.rng.random([3] * c.axes()) < c.pick([0.2, 0.5, 1])
    half.flat[half.size // 2] = True  # without which it might never end
    c.maybe(structure=c.pick([half, half | np.flip(half)]))
    return []


def masked_propagation(c):
    c.keywords |= {"mask": c.rng.random(c.input.shape) < 0.6, "border_value": c.pick([0, 1])}
    return propagation(c)


def label(c):
    c.whole = c.whole * (c.rng.random(c.whole.shape) < c.pick([0.3, 0.6]))
    c.input = c.view(c.whole)
    half = c.rng.random([3] * c.rank) < c.pick([0.2, 0.5, 1])
    c.maybe(structure=half | np.flip(half))
    c.maybe(output=np.int64)
    return []


def map_coordinates(c):
    c.spline()
    reach = np.reshape(c.input.shape, (-1, 1, 1))
    return [(c.uniform(-1.5, 2.5, c.rank, 5, 40) * reach).astype("f4")]


def affine_transform(c):
    c.spline()
    c.maybe(output_shape=tuple(c.pick([1, 4, 9]) for _ in range(c.rank)))
    matrix = c.uniform(-1.5, 1.5, c.rank, c.rank + 1)
    if c.rng.random() < 0.3:
        return [c.pick([matrix, np.vstack([matrix, np.eye(c.rank + 1)[-1]])])]
    return [c.pick([matrix[:, 1:], matrix[:, 0]]), c.uniform(-3, 3)]


def shift(c):
    c.spline()
    return [c.pick([c.uniform(-20, 20), c.uniform(-2, 2), 1, -0.25])]


def zoom(c):
    c.spline()
    if c.input.dtype.kind != "c":  # for which SciPy drops it
        c.maybe(grid_mode=True)
    return [c.pick([c.uniform(0.4, 2.5), 2, 1])]


def rotate(c):
    c.spline()
    c.maybe(axes=c.rng.permutation(c.rank)[:2].tolist())
    c.maybe(reshape=False)
    # Otherwise the centre lies between elements, and rounding decides which is nearest.
    is_centred = all(n % 2 for n in c.input.shape) or c.keywords["order"] % 2
    return [c.pick([90, -180, 270, *(c.uniform(-400, 400, 6) if is_centred else [])])]


def spline_filter(c):
    c.keywords |= {"order": c.pick([2, 3, 4, 5]), "mode": c.pick(["mirror", "grid-wrap", "wrap"])}
    return []


def spline_filter1d(c):
    c.axis()
    return spline_filter(c)


LINEAR = {
    **dict.fromkeys(["correlate", "convolve"], weighted),
    **dict.fromkeys(["correlate1d", "convolve1d"], weighted_line),
    **dict.fromkeys(["gaussian_laplace", "gaussian_gradient_magnitude"], gaussian_derivatives),
    **dict.fromkeys(["sobel", "prewitt"], edges),
    "gaussian_filter": gaussian,
    "gaussian_filter1d": gaussian_line,
    "uniform_filter": box,
    "uniform_filter1d": box_line,
    "laplace": laplace,
}
SPLINES = [map_coordinates, affine_transform, shift, zoom, rotate, spline_filter, spline_filter1d]
SPLINES = {draw.__name__: draw for draw in SPLINES}
MORPHS = ["erosion", "dilation", "opening", "closing"]
EXACT = {
    **dict.fromkeys(["minimum_filter1d", "maximum_filter1d"], box_line),
    **dict.fromkeys([f"grey_{name}" for name in MORPHS], grey),
    **dict.fromkeys([f"binary_{name}" for name in MORPHS], binary),
    "minimum_filter": box,
    "maximum_filter": neighbourhood,
    "median_filter": neighbourhood,
    "rank_filter": lambda c: [c.pick([0, -1]), *neighbourhood(c)],
    "percentile_filter": lambda c: [c.pick([10, -30, 100]), *neighbourhood(c)],
    "binary_propagation": masked_propagation,
    "binary_fill_holes": propagation,
    "label": label,
}
MEASURES = ["sum_labels", "mean", "center_of_mass"]
DRAWS = LINEAR | SPLINES | EXACT


def test_every_function_is_drawn():
    assert set(nd.ndimage.__all__) - set(DRAWS) == {"generate_binary_structure", *MEASURES}


def draw_call(name, device, rng):
    while True:
        call = Call(rng, device, name not in EXACT, 2 if name == "rotate" else 1)
        arguments = DRAWS[name](call)
        dtype = np.dtype(call.keywords.get("output", call.input.dtype))
        if name in LINEAR and dtype in (bool, np.uint64):  # SciPy's casts to these are undefined.
            continue
        # A step that is stored as an integer magnifies any difference in rounding.
        rounds_apart = "gaussian" in name or not device.fp64 or name in SPLINES
        if name in EXACT or dtype.kind in "fc" or not rounds_apart:
            return call, arguments
        if name in SPLINES and dtype.kind != "b" and device.fp64:
            return call, arguments


@pytest.mark.parametrize("name", DRAWS)
def test_random_calls_match_scipy(device, name):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for _ in range((40 if device.id == "cpu" else 3) * (10 if STRESS else 1)):
        call, arguments = draw_call(name, device, rng)
        x, keywords = call.view(nd.asarray(call.whole)), dict(call.keywords)
        given = [nd.asarray(a) if name == "map_coordinates" else a for a in arguments]
        if "mask" in keywords:
            keywords["mask"] = nd.asarray(keywords["mask"])
        with warnings.catch_warnings(), nd.transfer_guard("raise"):
            warnings.filterwarnings("ignore", "It is recommended|promoting specified")
            expected = getattr(reference, name)(call.input, *arguments, **call.keywords)
            got = getattr(nd.ndimage, name)(x, *given, **keywords)
        with np.printoptions(threshold=30, edgeitems=1):
            described = f"{call.input.dtype}{call.input.shape} {arguments} {call.keywords}"
        if name == "label":
            assert got[1] == expected[1], described
            got, expected = got[0], expected[0]
        assert got.flags.c_contiguous and got.shape == expected.shape, described
        assert got.dtype == expected.dtype or not device.fp64, described
        got = got.numpy()
        if expected.dtype.kind not in "fc":
            apart = np.abs(got.astype(float) - expected) > 0
            ties = name in SPLINES and np.abs(got.astype(float) - expected).max(initial=0) == 1
            assert not apart.any() or (ties and call.keywords["order"] > 1), described
        else:
            error = 0 if name in EXACT else 50 * np.finfo(got.dtype).eps
            if name in SPLINES:  # A coordinate's error, times the slope.
                error = max(error, 1e-12 if device.fp64 else 1e-4)
            scale = np.abs(expected).max(initial=100)
            np.testing.assert_allclose(got, expected, 0, error * scale, err_msg=described)


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_random_measurements_match_scipy(device, name):
    rng = np.random.default_rng(0)
    for _ in range(40 if device.id == "cpu" or STRESS else 6):
        call = Call(rng, device, False, 1)
        host, scale = abs(call.input), call.pick([1, 1, -3, 10**6, np.float32(0.5)])
        labels = rng.integers(0, 6, host.shape[call.pick([0, -1]) :], np.int32) * scale
        index = rng.integers(-1, 8, 5, np.int32) * scale
        given = call.pick([[], [labels], [labels, index[0]], *[[labels, index]] * 3])
        expected = getattr(reference, name)(host, *given)
        on_device = [nd.asarray(a) for a in (host, *given)]
        with nd.transfer_guard("raise"):
            got = getattr(nd.ndimage, name)(*on_device)
        if name == "center_of_mass":
            assert type(got) is type(expected)
        elif device.fp64:
            assert got.dtype == expected.dtype
        np.testing.assert_allclose(nd.asnumpy(got), expected, 1e-4, strict=False)


def test_a_gaussian_leaves_flat_integers_as_scipy_does(cpu):
    """Whether 200 becomes 199 depends on the weights' last bits, which NumPy's AVX-512 changes."""
    flat = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, 1)
    for sigma in (0.5, 1, 1.5, 2, 3, 5, 20):
        reach = int(4 * sigma)
        bell = np.array([math.exp(-0.5 / sigma**2 * x**2) for x in range(-reach, reach + 1)])
        got = nd.ndimage.gaussian_filter1d(nd.asarray(flat), sigma)
        np.testing.assert_array_equal(got.numpy(), reference.correlate1d(flat, bell / bell.sum()))
