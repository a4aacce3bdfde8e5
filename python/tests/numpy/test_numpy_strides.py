"""as_strided views a device array's memory as NumPy views its own."""

import doctest

import numpy as np
import pytest
from hypothesis import given, strategies as st

import ndbridge as nd
from ndbridge.numpy.lib.stride_tricks import as_strided

AXES = st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9)), min_size=1, max_size=3)


@pytest.mark.parametrize("rows", [6, 6000], ids=["small", "pending"])
def test_any_view_within_the_array_is_numpys(device, rows):
    host = np.arange(rows * 7, dtype="i4").reshape(rows, 7)
    stored = nd.asarray(host)

    @given(AXES, st.sampled_from([np.s_[:], np.s_[:, 1:], np.s_[::-1, ::2], np.s_[2]]))
    def check(axes, index):
        shape, strides = [n for n, _ in axes], [4 * step for _, step in axes]
        ours, theirs = (stored + stored[:, :1])[index], (host + host[:, :1])[index]
        expected = np.lib.stride_tricks.as_strided(theirs, shape, strides)
        (low, high), (first, end) = map(np.lib.array_utils.byte_bounds, (theirs, expected))
        if expected.size and (first < low or end > high):
            with pytest.raises(ValueError, match="beyond"):
                as_strided(ours, shape, strides)
        else:
            np.testing.assert_array_equal(
                (as_strided(ours, shape, strides) + 1).numpy(), expected + 1
            )

    check()


def test_the_view_follows_its_base_and_is_read_only(device):
    a = nd.arange(6)
    view = nd.numpy.lib.stride_tricks.as_strided(a, (2, 3))
    a[4] = 9
    assert view.tolist() == [[0, 1, 2], [3, 9, 5]]
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 0


@pytest.mark.parametrize(
    ("shape", "strides", "cause"),
    [((2,), (3,), "splits"), ((2,), (8, 8), "2 strides"), ((5, 5), (2**62, -(2**62)), "beyond")],
)
def test_bad_strides_are_refused(cpu, shape, strides, cause):
    with pytest.raises(ValueError, match=cause):
        as_strided(nd.arange(6), shape, strides)


def test_the_docstrings_example(cpu):
    outcome = doctest.testmod(nd.numpy.lib.stride_tricks, extraglobs={"np": nd.numpy})
    assert outcome.attempted and not outcome.failed
