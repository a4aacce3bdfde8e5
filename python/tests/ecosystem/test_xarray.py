"""xarray over device arrays, against xarray over NumPy's."""

import copy
import pickle

import numpy as np
import pytest
from matching import assert_close, small_values

import ndbridge as nd

xr = pytest.importorskip("xarray")

HOST = small_values((6, 4), "float32")
HOST[1, 2] = np.nan
POINTS = xr.DataArray([2, 0, 1], dims="point")

ESSENTIAL = {
    "arithmetic": lambda x: x * 2 - x.isel(time=0),
    "sum": lambda x: x.sum("time"),
    "sel": lambda x: x.sel(time=slice(10, 30)),
}
EXPRESSIONS = ESSENTIAL | {
    "ufunc": lambda x: np.sqrt(abs(x)),
    "mean": lambda x: x.mean("place"),
    "std": lambda x: x.std(),
    "max": lambda x: x.max("time", skipna=False),
    "median": lambda x: x.median("time", skipna=False),
    "count": lambda x: x.count("time"),
    "cumsum": lambda x: x.cumsum("time"),
    "where": lambda x: x.where(x > 0),
    "fillna": lambda x: x.fillna(0),
    "clip": lambda x: x.clip(-1, 1),
    "astype": lambda x: x.astype("float16"),
    "transpose": lambda x: x.T,
    "stack": lambda x: x.stack(both=("time", "place")),
    "concat": lambda x: xr.concat([x, x], "run"),
    "diff": lambda x: x.diff("time"),
    "shift": lambda x: x.shift(time=1),
    "roll": lambda x: x.roll(place=1),
    "rolling": lambda x: x.rolling(time=3).mean(),
    "coarsen": lambda x: x.coarsen(time=2).sum(),
    "dataset": lambda x: xr.Dataset({"a": x, "b": -x}).mean("time")["b"],
    "zeros_like": xr.zeros_like,
    "deepcopy": copy.deepcopy,
    "np.any": lambda x: np.any(x > 0),
    "np.all": lambda x: np.all(x > 0, axis=0),
}
# xarray keeps indices on the host.
WITH_TRANSFERS = {
    "list of labels": lambda x: x.sel(time=[40, 0]),
    "points": lambda x: x[POINTS, POINTS % 2],
    "align": lambda x: x[1:] + x[::-2],
    "groupby": lambda x: x.groupby(x.time % 20).sum(),
    "dot": lambda x: xr.dot(x, x, dim="place"),
    "quantile": lambda x: x.fillna(0).quantile(0.5, "time"),
    "differentiate": lambda x: x.differentiate("time"),
    "weighted": lambda x: x.weighted(abs(x.fillna(1))).mean("time"),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
}


def labelled(data):
    return xr.DataArray(data, dims=("time", "place"), coords={"time": np.arange(6) * 10})


def check(expression, device, guard):
    x, expected = labelled(nd.asarray(HOST)), expression(labelled(HOST))
    with nd.transfer_guard(guard):
        result = expression(x)
    assert result.dims == expected.dims
    assert_close(result.data, expected.data)
    assert result.data.device == device


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_data_stays_on_the_device(cpu, name):
    check(EXPRESSIONS[name], cpu, "raise")


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[] if n in ESSENTIAL else pytest.mark.stress) for n in EXPRESSIONS],
)
def test_data_stays_on_opencl(opencl, name):
    check(EXPRESSIONS[name], opencl, "raise")


@pytest.mark.parametrize("name", WITH_TRANSFERS)
def test_results_return_to_the_device(cpu, name):
    check(WITH_TRANSFERS[name], cpu, "allow")


def test_wrapping_shares_the_array(cpu):
    a = nd.asarray(HOST)
    x = labelled(a)
    x[{"time": 0}] = 9
    x += 1
    assert x.data is a
    assert a[0].tolist() == [10] * 4
    assert "10." in repr(x)
    assert type(x.to_numpy()) is np.ndarray


@pytest.mark.parametrize(
    "key",
    [
        ([0, 1], [0, 2]),
        (0, slice(None), [0, 1, 3]),
        ([2, 0], slice(None, None, -1), [3, 1]),
        (np.array([True, False, True]), [1, 2], -1),
        (slice(1, None), [2]),
        (POINTS, POINTS),
        (slice(None), POINTS, POINTS),
        (POINTS, slice(None), POINTS),
    ],
)
def test_assignment_writes_the_cells_that_it_would_in_numpy(device, key):
    expected, x = (xr.DataArray(xp.zeros((3, 3, 4), dtype="f4")) for xp in (np, nd))
    selected = expected[key]
    values = 1 + np.arange(selected.size, dtype="f4").reshape(selected.shape)
    expected[key] = x[key] = values
    assert_close(x.data, expected.data)
    assert_close(x[key].data, values)


FIRST_ASSIGNMENT = """
import sys
import ndbridge as nd

class Image(nd.Array):
    pass

a = nd.zeros((2, 2), dtype=int, device="cpu").view(Image)
assert a.__array_namespace__() is nd and "xarray" not in sys.modules
import xarray as xr

xr.DataArray(a, dims=("t", "s"), coords={"t": [5, 6]}).loc[[5, 6], [0, 1]] = 7
print(a.tolist())
"""


def test_the_first_assignment_is_right_when_xarray_is_imported_last(run_python):
    assert run_python(FIRST_ASSIGNMENT).stdout == "[[7, 7], [7, 7]]\n"


def test_other_arrays_keep_the_adapter_that_xarray_chose(cpu):
    class Foreign:
        def __array_namespace__(self):
            return np

    labelled(nd.asarray(HOST))[POINTS, POINTS] = 0
    adapter = xr.core.indexing.as_indexable(Foreign())
    with pytest.raises(TypeError, match="Vectorized indexing is not supported"):
        adapter.vindex[xr.core.indexing.VectorizedIndexer((np.arange(2),))]


def test_polyfit(cpu):
    data = np.nan_to_num(HOST)
    got, expected = (labelled(a).polyfit("time", 1) for a in (nd.asarray(data), data))
    np.testing.assert_allclose(got.polyfit_coefficients, expected.polyfit_coefficients, 1e-5)


@pytest.mark.parametrize("convert", [nd.asarray, nd.shared.asarray])
def test_polyfit_does_not_take_weights_for_a_name(cpu, convert):
    data, weights = labelled(np.nan_to_num(HOST)), np.arange(1.0, len(HOST) + 1)
    got, expected = (data.polyfit("time", 1, w=w) for w in (convert(weights), weights))
    np.testing.assert_allclose(got.polyfit_coefficients, expected.polyfit_coefficients, 1e-5)


def test_a_scalar_indexes_data_and_coordinates(device):
    series = xr.DataArray(nd.asarray([1, 5, 3]), coords={"t": [10, 20, 30]})
    assert series.idxmax().item() == series.isel(t=series.argmax("t")).t.item() == 20
    series[series.data.argmin()] = 9
    assert series[series.data.argmax()].t.item() == 10


def test_a_device_array_on_the_left_gives_way(cpu):
    result = nd.asarray(HOST) + labelled(nd.asarray(HOST))
    assert isinstance(result, xr.DataArray)
    assert_close(result.data, HOST + HOST)


def test_over_dask(cpu):
    pytest.importorskip("dask.array")
    result = labelled(nd.asarray(HOST)).chunk(time=2).mean("time").compute()
    assert_close(result.data, labelled(HOST).mean("time").data)
