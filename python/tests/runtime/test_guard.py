"""The transfer guard and the counters."""

import collections
import copy
import io
import threading
import warnings

import numpy as np
import pytest
from samples import round_trip, sample, written

import ndbridge as nd

HOST = sample((2, 2))
IMPLICIT = {
    "asarray": lambda a: np.asarray(a),
    "array in a list": lambda a: np.array([a]),
    "operand": lambda a: a + HOST,
    "left operand": lambda a: HOST + a,
    "function operand": lambda a: nd.concat([a, HOST]),
    "operand in a list": lambda a: a + list(HOST),
    "operand in a deque": lambda a: np.maximum(a, collections.deque([list(HOST)])),
    "operand beside a device array": lambda a: a * [a, HOST],
    "assigned in a list": lambda a: a.__setitem__(..., list(HOST)),
    "index in a list": lambda a: a[[np.arange(2)]],
    "host target": lambda a: HOST.copy().__iadd__(a),
    "fallback": lambda a: np.polyval(a[0], 2),
}
EXPLICIT = {
    "asarray": lambda a: nd.asarray(HOST),
    "asarray of a container": lambda a: nd.asarray(collections.deque([a])),
    "numpy": lambda a: (a.numpy(), nd.asnumpy(a), a.tolist()),
    "to_device": lambda a: a.to_device("cpu").to_device(a.device),
    "scalars": lambda a: (a.item(0), float(a[0, 0]), bool(a[0, 0]), int(a[0, 0])),
    "scalar operands": lambda a: (a + 1, a + np.float32(1)),
    "lists of numbers": lambda a: (a + [True, np.float32(1)], a[[0, np.int8(1)]]),  # noqa: RUF005
    "text": lambda a: (repr(a), str(a)),
    "pickle": lambda a: (round_trip(a), copy.deepcopy(a)),
    "files": lambda a: (nd.load(io.BytesIO(written(nd.save, a))), written(nd.savez, a, [a, a])),
}


@pytest.mark.parametrize("name", IMPLICIT)
def test_raise_stops_an_implicit_transfer_before_it_happens(device, counted, name):
    a = nd.asarray(HOST)
    counted()
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError, match=r"\d+ bytes"):
        IMPLICIT[name](a)
    assert counted()[:4] == (0, 0, 0, 0)


@pytest.mark.parametrize("name", IMPLICIT)
def test_a_warning_points_at_the_users_line(cpu, name):
    with nd.transfer_guard("warn"), pytest.warns(nd.TransferWarning) as caught:
        IMPLICIT[name](nd.asarray(HOST))
    line = IMPLICIT[name].__code__.co_firstlineno
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, line)]


@pytest.mark.parametrize("name", EXPLICIT)
def test_what_the_code_spells_out_passes(device, name):
    with nd.transfer_guard("warn"), warnings.catch_warnings(record=True, action="always") as caught:
        EXPLICIT[name](nd.asarray(HOST))
    assert not caught


def test_the_guard_nests_and_belongs_to_its_thread(cpu):
    a, seen = nd.asarray([1]), []
    thread = threading.Thread(target=lambda: seen.append(np.asarray(a)))
    with nd.transfer_guard("raise"):
        thread.start()
        thread.join()
        with nd.transfer_guard("allow"):
            seen.append(np.asarray(a))
        with pytest.raises(nd.TransferError):
            np.asarray(a)
    assert [*seen, np.asarray(a)] == [1, 1, 1]


def test_an_unknown_mode():
    with pytest.raises(ValueError, match="'log'"), nd.transfer_guard("log"):
        pass


def test_the_counters(device, no_leaks, counted):
    a = nd.asarray(sample((1024,)))
    assert counted() == (1, 0, 4096, 0, 0, 0, 1, 4096)
    view = a[512:]
    view.numpy()
    assert counted() == (0, 1, 0, 2048, 0, 0, 0, 0)
    for _ in range(2):
        a += 1
        nd.evaluate(a)
        change = counted()
    assert change == (0, 0, 0, 0, 1, 0, 0, 0)
    del a
    assert counted().live_bytes == 0
    del view
    assert counted()[-2:] == (-1, -4096)
