"""Any __cuda_array_interface__ or einsum subscripts are read as they are meant, or refused."""

import math

import numpy as np
import pytest
from isolation import STRESS
from numpy.testing import assert_array_equal

import ndbridge as nd
from ndbridge._array.cuda import parse

ROUNDS = 200_000 if STRESS else 2000
INTERFACE = {
    "version": 3,
    "shape": (2, 3),
    "typestr": "<f4",
    "strides": (12, 4),
    "data": (1 << 40, False),
    "stream": 1,
    "mask": None,
}
RING = []
RING.append(RING)
NUMBERS = [0, 1, 2, 4, -1, -8, 1 << 40, 1 << 57, 1 << 64, True, np.int8(3), 2.0, math.nan]
TEXTS = ["", "<i8", "|b1", ">f8", "<c16", "<f3", "|O8", "<U2", "f4,f4", "(2,)f4", "(,f4", "f4\n"]
OTHERS = [None, float, b"\2\3", {2, 3}, {2: 3}, RING, range(1 << 70), (1,) * 65, np.ones(2, int)]


def anything(rng, levels=2):
    if levels and rng.random() < 0.4:
        return tuple(anything(rng, levels - 1) for _ in range(rng.choice([0, 1, 2, 2, 2, 3])))
    kind = [NUMBERS, NUMBERS, TEXTS, OTHERS][rng.integers(4)]
    return kind[rng.integers(len(kind))]


def test_fuzzed_cuda_interfaces():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        changed = rng.choice(list(INTERFACE), rng.integers(1, 3))
        given = INTERFACE | {str(field): anything(rng) for field in changed}
        try:
            read = parse(given if rng.random() < 0.97 else anything(rng))
        except BufferError:
            continue
        accepted += 1
        assert given["version"] <= 3 and given["mask"] is None
        assert read.dtype.str == given["typestr"]
        assert isinstance(given["shape"], tuple | np.ndarray) and len(read.shape) <= 64
        assert read.shape == tuple(given["shape"]) and min(read.shape, default=0) >= 0
        assert read.strides is given["strides"] or read.strides == tuple(given["strides"])
        assert read.strides is None or len(read.strides) == len(read.shape)
        assert 0 in read.shape or read.address == next(iter(given["data"]))
        assert read.stream == given["stream"]
    assert accepted > ROUNDS / 50


def test_fuzzed_einsum_subscripts(cpu, no_leaks):
    rng, accepted = np.random.default_rng(0), 0
    letters, strays = ["i", "j", "k", "I", "..."], [*" .,->1é\t", "->"]

    def term():
        return "".join(rng.choice(letters, rng.integers(4)))

    for _ in range(ROUNDS // 2):
        terms = [term() for _ in range(rng.integers(1, 4))]
        text = ",".join(terms) + (f"->{term()}" if rng.random() < 0.5 else "")
        if rng.random() < 0.3:
            place = rng.integers(len(text) + 1)
            text = text[:place] + strays[rng.integers(len(strays))] + text[place:]
        ranks = [len(term.replace("...", "." * rng.integers(3))) for term in terms]
        hosts = [rng.integers(9, size=rng.choice([1, 2, 2, 2, 2, 3], rank)) for rank in ranks]
        operands = [nd.asarray(host) for host in hosts]
        try:
            expected = np.einsum(text.replace(" ", ""), *hosts)  # as its optimizer reads it
        except (TypeError, ValueError):
            with pytest.raises((TypeError, ValueError)):
                print(repr(text), np.einsum(text, *operands))
        else:
            accepted += 1
            got = np.einsum(text, *operands)
            assert_array_equal(got.numpy(), expected, repr(text), strict=True)
    assert accepted > ROUNDS / 20
