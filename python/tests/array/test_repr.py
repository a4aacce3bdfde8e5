"""Arrays as text."""

import numpy as np
import pytest
from samples import DTYPES, SHAPES, Tagged, sample

import ndbridge as nd


def test_repr_names_class_dtype_and_device(device):
    assert repr(nd.asarray([1, 2], "i4")) == f"Array([1, 2], dtype=int32, device='{device.id}')"
    assert repr(Tagged(True, [])) == f"Tagged(True, dtype=bool, device='{device.id}')"


def test_repr_shows_what_the_elements_do_not(cpu):
    assert repr(nd.empty((3, 0))) == "Array([], shape=(3, 0), dtype=float64, device='cpu')"
    single = nd.ones(1, device=nd.Device("cpu", fp64=False))
    assert repr(single) == "Array([1.], dtype=float32, device=Device('cpu', fp64=False))"
    assert "shape=(2000,)" in repr(nd.ones(2000))


@pytest.mark.parametrize(
    "options", [{}, {"edgeitems": 1, "threshold": 5}, {"threshold": 0}, {"precision": 2}], ids=str
)
def test_str_is_numpys(cpu, options):
    with np.printoptions(**options):
        for shape in [*SHAPES[:-1], (1001,), (7, 150), (6, 1, 200), (2, 7, 8, 9)]:
            for dtype in DTYPES:
                host = sample(shape, dtype)
                assert str(nd.asarray(host).T) == str(host.T)


def test_only_the_elements_shown_are_downloaded(device, counted):
    huge = nd.broadcast_to(nd.asarray(sample((1000,))), (10**9, 1000))
    assert "[   1.,    2.,    3., ...,  998.,  999., 1000.]" in repr(huge)
    change = counted()
    assert (change.downloads, change.bytes_downloaded) == (1, 6 * 6 * 4)


def test_an_element_formats_as_a_number(device):
    assert f"{nd.asarray(0.25, 'f4'):.1%} {nd.asarray([1])}" == "25.0% [1]"
