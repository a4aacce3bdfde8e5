"""nd.ndimage's outputs, errors and odd inputs."""

import doctest
import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndbridge as nd
from ndbridge import ndimage

reference = pytest.importorskip("scipy.ndimage")

CROSS = [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
MORPHS = ["erosion", "dilation", "opening", "closing"]
#: What each function needs beside a matrix, to give one of the same shape.
ARGUMENTS = {
    **dict.fromkeys(["sobel", "prewitt", "laplace", "spline_filter", "spline_filter1d"], ()),
    **dict.fromkeys([f"binary_{name}" for name in [*MORPHS, "fill_holes"]], ()),
    **dict.fromkeys([f"grey_{name}" for name in MORPHS], (3,)),
    **{name: (3,) for name in ndimage.__all__ if name.startswith(("min", "max", "med", "uni"))},
    **{name: (0.5,) for name in ndimage.__all__ if name.startswith("gaussian")},
    **dict.fromkeys(["correlate", "convolve"], (CROSS,)),
    **dict.fromkeys(["correlate1d", "convolve1d"], ([1, 2, 3],)),
    "rank_filter": (4, 3),
    "percentile_filter": (50, 3),
    "affine_transform": ([0.5, 0.75],),
    "shift": (1.25,),
    "zoom": (1.01,),
    "rotate": (10, (0, 1), False),
}


def sample(*shape):
    return np.random.default_rng(0).uniform(0, 9, shape).astype(np.float32).round()


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signature_example_and_pickle(cpu, name):
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in found if p.kind != p.VAR_KEYWORD]

    function, theirs = getattr(ndimage, name), parameters(getattr(reference, name))
    assert parameters(function)[: len(theirs)] == theirs
    example = doctest.DocTestParser().get_doctest(function.__doc__, {"nd": nd}, name, None, 0)
    failures, tries = doctest.DocTestRunner().run(example)
    assert tries and not failures
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("name", ARGUMENTS)
def test_output_may_be_a_view_or_the_input(device, name, no_leaks):
    host, function = sample(9, 12), getattr(ndimage, name)
    expected = getattr(reference, name)(host, *ARGUMENTS[name])
    x, whole = nd.asarray(host), nd.full((12, 18), -1, dtype=nd.float32)
    with nd.transfer_guard("raise"):
        view = whole.T[::2]
        assert function(x, *ARGUMENTS[name], output=view) is view
        pending = function(x, *ARGUMENTS[name], output=nd.float32)
        assert function(x, *ARGUMENTS[name], output=x) is x
    for got in (view, pending, x):
        assert_allclose(got.numpy(), expected, atol=1e-4)
    assert (whole.T[1::2] == -1).all()


@pytest.mark.parametrize("shape", [(0, 4), (3, 0)])
def test_empty_input(device, shape):
    x = nd.zeros(shape, dtype=nd.float32)
    for name, arguments in ARGUMENTS.items():
        assert getattr(ndimage, name)(x, *arguments).shape == shape, name
    labels, count = ndimage.label(x)
    assert (labels.shape, labels.dtype, count) == (shape, nd.int32, 0)
    assert ndimage.map_coordinates(x, [[0.5], [1]], cval=2).tolist() == [2]
    assert ndimage.map_coordinates(nd.ones(3), nd.zeros((1, *shape))).shape == shape


def test_no_axes(device):
    x = nd.asarray(3, dtype=nd.float32)
    for got in (ndimage.gaussian_filter(x, 1), ndimage.median_filter(x, 3), ndimage.laplace(x)):
        got += 1
        assert (got.tolist(), x.tolist()) == (4, 3)
    assert ndimage.correlate(x, 2).tolist() == 6
    assert ndimage.binary_erosion(x).tolist() is True
    assert ndimage.label(x)[1] == 1


def test_nan_spreads_over_the_window(device):
    host = sample(30, 40)
    host[7, 9], host[20, 39] = np.nan, np.nan
    x = nd.asarray(host)
    for name in ("correlate", "convolve1d", "gaussian_filter", "sobel", "laplace"):
        got = getattr(ndimage, name)(x, *ARGUMENTS[name]).numpy()
        assert_allclose(got, getattr(reference, name)(host, *ARGUMENTS[name]), atol=1e-4)
    assert_allclose(ndimage.shift(x, 0.5, order=1).numpy(), reference.shift(host, 0.5, order=1))
    for name in ("uniform_filter", "minimum_filter", "maximum_filter", "median_filter"):
        for size in (3, 11, (23, 25), (59, 1)):
            expected = getattr(reference, name)(np.nan_to_num(host), size)
            expected[reference.maximum_filter(np.isnan(host), size)] = np.nan
            assert_allclose(getattr(ndimage, name)(x, size).numpy(), expected, atol=1e-4)
    assert ndimage.label(nd.asarray([np.nan, 0, 1], dtype=nd.float32))[1] == 2


def test_infinities_are_ordered(device):
    host = sample(20, 20)
    host[host < 3], host[host > 6] = -np.inf, np.inf
    for size in (3, 11, 23):
        got = ndimage.median_filter(nd.asarray(host), size)
        assert_array_equal(got.numpy(), reference.median_filter(host, size))


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "grid-wrap", "constant"])
def test_wild_coordinates_read_nothing_outside(device, mode):
    points = nd.asarray([[np.nan, np.inf, -np.inf, 1e30, -1e30, 2.0**31, -(2.0**22)]], dtype="f4")
    got = ndimage.map_coordinates(nd.ones(5, dtype="f4"), points, mode=mode, cval=-1).numpy()
    assert got[0] == -1
    assert_allclose(abs(got), 1, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i4", "u8", "i8"])
def test_interpolation_rounds_and_saturates(device, dtype):
    x, limits = nd.asarray([-1e30, -2.5, -0.4, 0.5, 2.5, 1e30], dtype="f4"), np.iinfo(dtype)
    expected = [limits.min, max(limits.min, -3), 0, 1, 3, limits.max]
    assert ndimage.shift(x, 0, dtype, order=0).tolist() == expected


def test_half_precision_is_computed_wider(device):
    host = sample(9, 12)
    for name in ("gaussian_filter", "median_filter", "shift"):
        got = getattr(ndimage, name)(nd.asarray(host, dtype="f2"), *ARGUMENTS[name])
        assert got.dtype == nd.float16
        assert_allclose(got.numpy(), getattr(reference, name)(host, *ARGUMENTS[name]), atol=0.01)


@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
def test_a_window_far_longer_than_its_axis_takes_little_memory(device, mode):
    host = sample(3000, 3)
    x = nd.asarray(host)
    for name, size in (
        ("gaussian_filter1d", 200),
        ("uniform_filter1d", 2000),
        ("maximum_filter1d", 2000),
    ):
        before = nd.stats(reset_peak=True).live_bytes
        got = getattr(ndimage, name)(x, size, mode=mode, cval=3).numpy()
        assert nd.stats().peak_bytes - before < 20 * host.nbytes
        assert_allclose(got, getattr(reference, name)(host, size, mode=mode, cval=3), atol=1e-4)


def test_a_long_winding_component_has_one_label(device):
    maze = np.zeros((301, 300), bool)
    maze[::2], maze[1::4, -1], maze[3::4, 0] = True, True, True
    for host in (maze, maze.T, sample(300, 300) > 3):
        labels, count = ndimage.label(nd.asarray(host))
        expected, expected_count = reference.label(host)
        assert count == expected_count
        assert_array_equal(labels.numpy(), expected)


def test_label_writes_an_output_that_has_room(device):
    x = nd.arange(600) % 2
    out = nd.zeros(600, dtype=nd.int16)
    assert ndimage.label(x, output=out) == 300 == int(out[-1])
    with pytest.raises(RuntimeError, match="insufficient bit-depth"):
        ndimage.label(x, output=nd.uint8)


def test_iterations_that_cycle_end(device):
    x, swap = nd.asarray([1, 0, 0]), [1, 0, 1]
    with pytest.raises(ValueError, match="never settles"):
        ndimage.binary_dilation(x, swap, iterations=0)
    assert ndimage.binary_dilation(x, swap, 10**15).tolist() == [True, False, True]
    assert ndimage.binary_dilation(x, swap, 10**15 + 1).tolist() == [False, True, False]


def test_structures_match(device):
    for rank, connectivity in np.ndindex(4, 5):
        got = ndimage.generate_binary_structure(rank, connectivity).numpy()
        assert_array_equal(
            got, reference.generate_binary_structure(rank, connectivity), strict=True
        )


def test_only_operands_meet_the_guard(device, counted):
    host = sample(5, 6)
    x, weights = nd.asarray(host), nd.asarray(CROSS)
    counted()
    with nd.transfer_guard("raise"):
        from_host = ndimage.convolve(x, np.array(CROSS))
        ndimage.affine_transform(x, np.eye(3))
        moved = counted()
        assert (moved.uploads, moved.downloads) == (0, 0)
        assert (ndimage.convolve(x, weights) == from_host).all()
        for call in (lambda: ndimage.sobel(host), lambda: ndimage.sobel(x, output=host)):
            with pytest.raises(nd.TransferError):
                call()


BAD_CALLS = [
    "correlate(x, [1, 2])",
    "correlate(x, [[]])",
    "correlate(x, CROSS, origin=2)",
    "correlate(x, CROSS, mode=['wrap', 'wrap'])",
    "convolve(x, CROSS, mode='edge')",
    "convolve(x, CROSS, output=x[1:])",
    "convolve(x * 1j, CROSS, output=x)",
    "convolve(x, CROSS, cval=1j)",
    "convolve(x, [[1j]], cval=1j)",
    "convolve1d(x, [])",
    "convolve1d(x, [1], axis=2)",
    "correlate1d(x, [1, 2], origin=1)",
    "gaussian_filter(x, [1, 2, 3])",
    "gaussian_filter(x, 1, order=-1)",
    "gaussian_filter(x, 1, radius=1.5)",
    "gaussian_filter(x, 1, axes=(0, -2))",
    "gaussian_filter(x, 1, axes=(2,))",
    "gaussian_filter(x, 1e15)",
    "gaussian_filter(x, np.inf)",
    "gaussian_filter1d(x, 0)",
    "gaussian_filter1d(x, -1)",
    "gaussian_laplace(x, 1, order=1)",
    "uniform_filter1d(x, 0)",
    "uniform_filter1d(x, 1, origin=1)",
    "uniform_filter(x, 10**15)",
    "sobel(x, 2)",
    "minimum_filter(x)",
    "minimum_filter(x * 1j, 3)",
    "maximum_filter(x, footprint=[[0, 0]])",
    "maximum_filter(x, footprint=CROSS, mode=['wrap', 'wrap'])",
    "median_filter(x, 0)",
    "median_filter(x, -1)",
    "median_filter(x, 10**8)",
    "median_filter(x, footprint=[[0]])",
    "median_filter(x, 3, mode=['wrap', 'wrap'])",
    "median_filter(x, 3, origin=-2)",
    "rank_filter(x, 9, 3)",
    "rank_filter(x, 1.5, 3)",
    "percentile_filter(x, 101, 3)",
    "grey_erosion(x)",
    "grey_erosion(x, structure=[1, 2])",
    "binary_erosion(x, [1, 1])",
    "binary_erosion(x, iterations=1.5)",
    "binary_erosion(x, mask=x[0])",
    "binary_erosion(x, origin=2)",
    "binary_dilation(x * 1j)",
    "label(x, [1, 1, 1])",
    "label(x, [[1, 1], [1, 1]])",
    "label(x, [[1, 1, 1], [0, 1, 0], [0, 1, 0]])",
    "label(x, output=x[0])",
    "map_coordinates(x, [[1.0]])",
    "map_coordinates(x, [1.0, 2.0])",
    "map_coordinates(x, [[1j], [1]])",
    "affine_transform(x, [[1, 0, 0], [0, 1, 0], [1, 0, 1]])",
    "affine_transform(x, [[1, 0]])",
    "affine_transform(x, [1, 1], output_shape=(-1, 2))",
    "shift(x, [1, 2, 3])",
    "shift(x, 1, order=6)",
    "shift(x, 1, order=1.5)",
    "shift(x[0, 0], 1)",
    "zoom(x, -1)",
    "zoom(x, 1e7)",
    "rotate(x[0], 10)",
    "rotate(x, 10, axes=(0, 2))",
    "rotate(x, 10, axes=(0,))",
    "rotate(x, 10, output=x)",
    "spline_filter(x, 1)",
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_errors_are_scipys(cpu, call, no_leaks):
    def run(module, x):
        eval(f"module.{call}", globals(), {"module": module, "x": x})

    with pytest.raises(Exception) as theirs:
        run(reference, sample(5, 6))
    built_in = next(kind for kind in theirs.type.__mro__ if kind.__module__ == "builtins")
    with pytest.raises(built_in):
        run(ndimage, nd.asarray(sample(5, 6)))


def test_arguments_may_be_device_scalars(device):
    x, two = nd.asarray(sample(9, 12)), nd.asarray(2)
    with nd.transfer_guard("raise"):
        for call in (
            lambda n: ndimage.gaussian_filter(x, [n, 1], mode="constant", cval=n),
            lambda n: ndimage.median_filter(x, n, origin=n - 2),
            lambda n: ndimage.shift(x, (n / 4, n), order=n - 1, cval=n),
            lambda n: ndimage.rotate(x, n, order=1),
            lambda n: ndimage.binary_dilation(x > 8, iterations=n),
        ):
            assert (call(two) == call(2)).all()


def test_what_has_no_effect_warns(cpu):
    x = nd.asarray(sample(5, 6))
    for call, text in [
        (lambda: ndimage.median_filter(x, 3, CROSS), "ignoring size"),
        (lambda: ndimage.grey_erosion(x, 3, structure=CROSS), "ignoring size"),
        (lambda: ndimage.affine_transform(x, np.eye(3), 1), "ignoring offset"),
        (lambda: ndimage.mean(x, index=range(3)), "ignoring index"),
        (lambda: ndimage.shift(x * 1j, 1, nd.float32), "promoting"),
    ]:
        with pytest.warns(UserWarning, match=text):
            call()


def test_the_gradient_of_a_stack_keeps_its_images_apart(cpu):
    stack = np.random.default_rng(0).random((3, 9, 8))
    expected = [reference.gaussian_gradient_magnitude(image, 1) for image in stack]
    found = ndimage.gaussian_gradient_magnitude(nd.asarray(stack), 1, axes=(1, 2))
    assert_allclose(found.numpy(), expected)


def test_a_large_image_is_not_widened_all_at_once(cpu):
    host = np.random.default_rng(0).integers(0, 256, (4000, 4100), np.uint8)
    x = nd.asarray(host)
    before = nd.stats(reset_peak=True).live_bytes
    got = ndimage.uniform_filter(x, 5).numpy()
    assert nd.stats().peak_bytes - before < 8 * host.nbytes
    assert np.array_equal(got, reference.uniform_filter(host, 5))
