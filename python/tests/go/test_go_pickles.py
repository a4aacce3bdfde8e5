"""A Go program reads the pickles of ndbridge and NumPy, and writes both."""

import io
import pickle
import subprocess

import numpy as np
import pytest
from go_support import SAMPLE, needs_go

import ndbridge as nd

pytestmark = needs_go


@pytest.fixture(scope="module")
def repickle(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "repickle"
    build = ["go", "build", "-buildvcs=false", "-o", program, "."]
    subprocess.run(build, cwd=SAMPLE.with_name("repickle"), check=True)
    return lambda data: subprocess.run([program], input=data, capture_output=True)


def host_arrays():
    every_byte = np.arange(768).astype("u1")
    for code in "?bhiqBHIQefdFD":
        whole = (every_byte > 9 if code == "?" else every_byte.view(code))[-24:].reshape(2, 3, 4)
        yield from (whole, whole.T, whole.transpose(1, 2, 0), whole[::-1, ::2], whole[:, :0])
        yield from (whole[0, 0, 0], whole[0, 0, 0, ...], whole.astype(whole.dtype.newbyteorder()))
    yield from (every_byte, np.arange(70_000.0), np.ones((1,) * 64))


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol_crosses_both_ways(repickle, cpu, protocol):
    expected = [np.asarray(x, x.dtype.newbyteorder("=")) for x in host_arrays()]
    ours = [nd.asarray(x, device=cpu) for x in expected]
    sent = [*host_arrays(), *ours, ours[-2].sum()]
    done = repickle(b"".join(pickle.dumps(x, protocol) for x in sent))
    assert done.returncode == 0, done.stderr
    answers = io.BytesIO(done.stdout)
    for want in [*expected, *expected, expected[-2].sum()]:
        for cls in (nd.Array, np.ndarray):
            got = pickle.load(answers)
            assert type(got) is cls
            assert (got.dtype, got.shape, got.flags.writeable) == (want.dtype, want.shape, True)
            assert np.asarray(got).tobytes() == want.tobytes()
    assert not answers.read()


@pytest.mark.parametrize(
    ("value", "buffers", "cause"),
    [
        ({"x": np.ones(2)}, None, b"a dict or a list"),
        ((np.ones(2),), None, b"a tuple"),
        (np.ma.ones(2), None, b"_mareconstruct"),
        (np.array(["text"]), None, b'dtype "U4"'),
        (np.array([None]), None, b"not the pickle of one array"),
        (np.ones(2), [].append, b"out of band"),
    ],
)
def test_anything_else_is_refused(repickle, value, buffers, cause):
    done = repickle(pickle.dumps(value, 5, buffer_callback=buffers))
    assert done.returncode == 1
    assert cause in done.stderr
