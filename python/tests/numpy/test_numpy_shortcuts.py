"""A shortcut must give what the general handling of a call does, or decline."""

import itertools

import numpy as np
import pytest

import ndbridge as nd
import ndbridge.numpy as ndnp
from ndbridge.numpy import _namespace
from ndbridge.numpy._shortcuts import IN_NAMESPACE


def outcome(function, args, options):
    try:
        x = function(*args, **options)
    except (TypeError, ValueError, IndexError) as error:
        return type(error)
    if not isinstance(x, nd.Array):
        return type(x)
    values = None if "empty" in function.__name__ else x.numpy().tobytes()
    return x.shape, x.dtype, x.device, x._is_scalar, x.flags.owndata, x.flags.c_contiguous, values


@pytest.mark.parametrize("function", IN_NAMESPACE, ids=lambda function: function.__name__)
def test_shortcuts_agree_with_the_general_call(cpu, function, monkeypatch):
    short = getattr(ndnp, function.__name__)
    monkeypatch.delitem(IN_NAMESPACE, function)
    general = _namespace._wrap.__wrapped__(function, "ndbridge.numpy")
    matrix = nd.asarray([[1, 2], [3, 0]], "f", device=cpu)
    arrays = [matrix, matrix.T > 1, matrix[0], matrix[0, 0], matrix[:0]]
    firsts = [
        *arrays,
        (matrix, matrix.T),
        [matrix[0], arrays[1][1]],
        (matrix, matrix[0]),
        2,
        (2, 1),
    ]
    seconds = [*arrays, None, 0, -1, 4, True, 1.0, (), (1, 0), (True,), np.int8, "U1"]
    calls = [
        *(((first,), {}) for first in firsts),
        *((pair, {}) for pair in itertools.product(firsts, seconds)),
        *(((x, y, 2.5), {}) for x in arrays for y in (matrix, 1)),
        *(((x,), {"axis": 0, "keepdims": keeps}) for x in arrays for keeps in (True, False, 1)),
    ]
    with nd.default_device(cpu):
        for args, options in calls:
            assert outcome(short, args, options) == outcome(general, args, options), (args, options)
