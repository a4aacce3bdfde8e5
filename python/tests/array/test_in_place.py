"""An in-place operator on an array writes it or raises, whatever the other operand is."""

import array
import collections
import fractions
import operator

import numpy as np
import pytest

import ndbridge as nd


class Reflects:
    __array_priority__ = 1e9

    def __radd__(self, other):
        return "rebound"

    __rmatmul__ = __radd__


class OptsOut(Reflects):
    __array_ufunc__ = None


class Converts(Reflects):
    def __array__(self, dtype=None, copy=None):
        return np.array([1.0, 2.0], "f4")


def series(values):
    return pytest.importorskip("pandas").Series(values)


def data_array(values):
    return pytest.importorskip("xarray").DataArray(values)


OPERANDS = {
    "Series": series,
    "DataArray": data_array,
    "DataArray on the device": lambda values: data_array(nd.asarray(values)),
    "array.array": lambda values: array.array("f", values),
    "deque": collections.deque,
    "memoryview": memoryview,
    "__array__": lambda values: Converts(),
}


@pytest.mark.parametrize("make", OPERANDS.values(), ids=OPERANDS)
@pytest.mark.parametrize("update", [operator.iadd, operator.isub, operator.imul, operator.ipow])
def test_the_array_is_written(cpu, make, update):
    values, whole = np.array([1, 2], "f4"), nd.full(4, 3, "f4")
    view = whole[::2]
    assert update(view, make(values)) is view
    assert whole[::2].tolist() == update(np.full(2, 3, "f4"), values).tolist()


def test_a_series_is_added_on_every_device(device):
    a = b = nd.zeros(2)
    a += series([1.0, 2])
    assert a is b and b.tolist() == [1, 2]


def test_a_data_array_on_the_device_needs_no_transfer(device):
    a, other = nd.zeros(2, "f4"), data_array(nd.ones(2, "f4"))
    with nd.transfer_guard("raise"):
        a += other
        with pytest.raises(nd.TransferError):
            a += series([1.0, 2])
    assert a.tolist() == [1, 1]


def test_matrix_multiplication_in_place(device):
    a = b = nd.ones((2, 2), "f4")
    a @= pytest.importorskip("pandas").DataFrame([[1.0, 2], [3, 4]])
    assert a is b and b.tolist() == [[4, 6], [4, 6]]
    with pytest.raises(NotImplementedError):  # as with NumPy's arrays
        a @= data_array(np.eye(2))
    with pytest.raises(ValueError):
        a @= series([1.0, 2])
    assert a is b and b.tolist() == [[4, 6], [4, 6]]


@pytest.mark.parametrize("kind", ["csr_array", "csr_matrix"])
@pytest.mark.parametrize("update", [operator.iadd, operator.isub, operator.imul, operator.imatmul])
def test_a_sparse_operand_gives_numpys_values(cpu, kind, update):
    host = np.array([[1, 2], [3, 4]], "f4")
    other = getattr(pytest.importorskip("scipy.sparse"), kind)(host.T - 1)
    a = nd.asarray(host)
    assert update(a, other) is a
    expected = update(host, other)
    assert a.tolist() == (expected.toarray() if hasattr(expected, "nnz") else expected).tolist()
    with pytest.raises(TypeError, match="same_kind"):
        update(nd.ones((2, 2), int), other)


@pytest.mark.parametrize("other", [Reflects(), OptsOut(), None, "1", b"12", fractions.Fraction(1)])
def test_what_cannot_be_written_raises(cpu, other):
    a = nd.zeros(2)
    with pytest.raises(TypeError):
        a += other
    with pytest.raises((TypeError, ValueError)):
        a @= other
    assert a.tolist() == [0, 0]


def test_casting_and_the_writeable_flag_hold(cpu):
    with pytest.raises(TypeError, match="same_kind"):
        operator.iadd(nd.zeros(2, int), Converts())
    with pytest.raises(ValueError, match="read-only"):
        operator.iadd(nd.broadcast_to(nd.zeros(1), 2), series([0.5, 1]))


def test_a_scalar_takes_the_other_operands_result(cpu):
    total = first = nd.ones(3).sum()
    total += data_array([1.0, 2])
    assert (total.values.tolist(), first.item()) == ([4, 5], 3)
