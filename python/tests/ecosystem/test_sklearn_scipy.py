"""scikit-learn and SciPy on device arrays, against the same calls on NumPy's."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import ndbridge as nd

pytest.importorskip("sklearn", minversion="1.8")
pytest.importorskip("scipy", minversion="1.17")

from array_api_clients import CASES, ESTIMATORS, check_case, check_persistence

# Each new kernel is a compile, so the rest meet OpenCL only under stress.
QUICK_ON_OPENCL = {"MinMaxScaler", "PCA eigh", "Ridge", "fft.fft", "special.softmax"}


def on_opencl(names):
    return [
        pytest.param(n, marks=[] if n in QUICK_ON_OPENCL else pytest.mark.stress) for n in names
    ]


@pytest.fixture(scope="module")
def run():
    """Calls a function in a process that had SCIPY_ARRAY_API set before it imported SciPy."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SCIPY_ARRAY_API", "1")
            patch.setenv("NDBRIDGE_DEVICE", "cpu")
            executor.submit(int).result()
        yield lambda *call: executor.submit(*call).result()


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("name", CASES)
def test_on_cpu(run, name, precision):
    run(check_case, name, nd.Device("cpu"), precision)


@pytest.mark.parametrize("name", [name for name in CASES if name != "signal.welch"])
def test_without_fp64(run, name):
    run(check_case, name, nd.Device("cpu", fp64=False), "float32")


def test_scipys_float64_window_is_refused_without_fp64(run):
    with pytest.raises(nd.UnsupportedError, match="float64"):
        run(check_case, "signal.welch", nd.Device("cpu", fp64=False), "float32")


@pytest.mark.parametrize("name", on_opencl(CASES))
def test_on_opencl(run, opencl, name):
    run(check_case, name, opencl, "float32")


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_fitted_estimator_survives_saving(run, cpu, name, tmp_path):
    run(check_persistence, name, cpu, tmp_path)


@pytest.mark.parametrize("name", on_opencl(ESTIMATORS))
def test_an_estimator_fitted_on_opencl_survives_saving(run, opencl, name, tmp_path):
    run(check_persistence, name, opencl, tmp_path)
