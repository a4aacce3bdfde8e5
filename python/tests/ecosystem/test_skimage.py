"""scikit-image and matplotlib on device arrays, against the same calls on NumPy's."""

import runpy
from pathlib import Path

import pytest

import ndbridge as nd

pytest.importorskip("skimage", minversion="0.25")
pytest.importorskip("matplotlib")

import numpy as np
import skimage
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy import ndimage
from skimage_sweep import CALLS, IMAGES, summarize, sweep

# These raise on a device array, of whatever kind. docs/ecosystem.md lists them.
NEED_HOST_ARRAYS = {
    "filters.threshold_multiotsu": TypeError,
    "transform.hough_circle": TypeError,
    "transform.hough_ellipse": TypeError,
    "transform.hough_line": TypeError,
    "transform.iradon_sart": TypeError,
    "transform.probabilistic_hough_line": TypeError,
    "morphology.area_closing": TypeError,
    "morphology.area_opening": TypeError,
    "morphology.diameter_closing": TypeError,
    "morphology.diameter_opening": TypeError,
    "morphology.max_tree": TypeError,
    "morphology.max_tree_local_maxima": TypeError,
    "morphology.skeletonize": TypeError,
    "measure.find_contours": TypeError,
    "measure.marching_cubes": ValueError,
    "segmentation.relabel_sequential": TypeError,
    "segmentation.watershed": TypeError,
}

# Each new kernel is a compile, so the rest meet OpenCL only under stress.
QUICK_ON_OPENCL = [
    "filters.gaussian",
    "transform.rotate",
    "morphology.erosion",
    "measure.block_reduce",
    "exposure.rescale_intensity",
    "segmentation.felzenszwalb",
]


def check(name, kinds=IMAGES):
    verdicts = sweep(name, kinds)
    outcomes = {v if isinstance(v, str) else type(v) for v in verdicts.values()}
    assert outcomes == {NEED_HOST_ARRAYS.get(name, "right")}, verdicts


@pytest.mark.parametrize("name", CALLS)
def test_sweep_on_cpu(cpu, name):
    check(name)


@pytest.mark.stress
@pytest.mark.parametrize("name", CALLS)
def test_sweep_on_opencl(opencl, name):
    check(name, [kind for kind in IMAGES if opencl.fp64 or IMAGES[kind].dtype != "float64"])


@pytest.mark.parametrize("name", QUICK_ON_OPENCL)
def test_one_of_each_module_on_opencl(opencl, name):
    check(name, ["float32"])


def test_the_sweep_notices_another_exception(cpu, monkeypatch):
    def watershed(image):
        return image.ctypes  # which only NumPy's arrays have

    assert NEED_HOST_ARRAYS.keys() <= CALLS.keys()
    monkeypatch.setitem(CALLS, "segmentation.watershed", (watershed, {}))
    with pytest.raises(AssertionError, match="AttributeError"):
        check("segmentation.watershed")


def test_the_sweep_notices_a_lost_write(cpu, monkeypatch):
    def blur(image):
        out = image.copy()
        ndimage.uniform_filter(image, output=out)
        return out

    monkeypatch.setitem(CALLS, "blur", (blur, {}))
    assert summarize(sweep("blur")) == "wrong"


def test_the_guard_catches_a_write_to_a_copy(device):
    image, out = IMAGES["float32"], nd.zeros((24, 24), dtype="f4")
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError):
        ndimage.uniform_filter(image, output=out)


@pytest.mark.parametrize("kind", ["float32", "uint8", "bool", "three channels"])
def test_matplotlib_draws_the_same_picture(cpu, kind):
    def draw(image):
        figure = Figure(figsize=(1, 1))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(image)
        axes.plot(image.reshape(-1)[:24] * 1.0)
        return FigureCanvasAgg(figure).print_to_buffer()

    assert draw(nd.asarray(IMAGES[kind])) == draw(IMAGES[kind])


@pytest.mark.parametrize("plot", ["hist", "boxplot", "violinplot"])
def test_matplotlib_takes_each_column_for_a_data_set(device, plot):
    def draw(table):
        figure = Figure(figsize=(1, 1))
        getattr(figure.add_axes((0, 0, 1, 1)), plot)(table)
        return FigureCanvasAgg(figure).print_to_buffer()

    table = np.random.default_rng(0).random((100, 3), "f4")
    assert draw(nd.asarray(table)) == draw(table)


def test_a_range_may_be_given_by_scalars(device):
    def stretch(image):
        return skimage.exposure.rescale_intensity(image, in_range=(image.min(), image.max()))

    image = IMAGES["float32"]
    np.testing.assert_allclose(stretch(nd.asarray(image)), stretch(image), atol=1e-6)


def test_a_table_of_regions_needs_host_images(cpu):
    def table(labels, image):
        columns = ("label", "area", "intensity_mean")
        found = skimage.measure.regionprops_table(labels, image, properties=columns)
        return {name: column.tolist() for name, column in found.items()}

    labels, image = nd.asarray(IMAGES["labels"]), nd.asarray(IMAGES["float64"])
    with pytest.raises(IndexError):  # It asks np.isscalar, which no 0-d array satisfies.
        table(labels, image)
    assert table(labels.numpy(), image.numpy()) == table(IMAGES["labels"], IMAGES["float64"])


@pytest.mark.not_on_cuda
def test_the_warp_example_runs_its_kernel(opencl, tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "warp.py"))
    example["main"](str(tmp_path / "warp.png"))
    assert "warp_by_kernel" in capsys.readouterr().out
    assert imread(tmp_path / "warp.png").std() > 0.1
