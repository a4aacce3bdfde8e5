"""scikit-image and matplotlib on device arrays, against the same calls on NumPy's."""

import runpy
from pathlib import Path

import pytest

import ndbridge as nd

pytest.importorskip("skimage", minversion="0.25")
pytest.importorskip("matplotlib")

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy import ndimage
from skimage_sweep import CALLS, IMAGES, summarize, sweep

# These raise on a device array. docs/ecosystem.md lists them.
NEED_HOST_ARRAYS = {
    "filters.threshold_multiotsu",
    "transform.hough_circle",
    "transform.hough_ellipse",
    "transform.hough_line",
    "transform.iradon_sart",
    "transform.probabilistic_hough_line",
    "morphology.area_closing",
    "morphology.area_opening",
    "morphology.diameter_closing",
    "morphology.diameter_opening",
    "morphology.max_tree",
    "morphology.max_tree_local_maxima",
    "morphology.skeletonize",
    "measure.find_contours",
    "measure.marching_cubes",
    "segmentation.relabel_sequential",
    "segmentation.watershed",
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
    allowed = {"right", "raising"} if name in NEED_HOST_ARRAYS else {"right"}
    assert summarize(verdicts) in allowed, verdicts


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


def test_the_warp_example_runs_its_kernel(opencl, tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "warp.py"))
    example["main"](str(tmp_path / "warp.png"))
    assert "warp_by_kernel" in capsys.readouterr().out
    assert imread(tmp_path / "warp.png").std() > 0.1
