"""The shim's slots answer for plain arrays. A subclass takes the general path, and must agree."""

import functools
import gc
import operator
import random
import threading
import warnings
import weakref

import numpy as np
import pytest

import ndbridge as nd
import ndbridge.numpy as ndnp

DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]
NAMES = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
]
BINARY = [getattr(operator, name) for name in [*NAMES, "lt", "le", "eq", "ne", "gt", "ge"]]
IN_PLACE = [getattr(operator, "i" + name.rstrip("_")) for name in NAMES]
UFUNCS = [
    np.add,
    np.subtract,
    np.maximum,
    np.less,
    np.power,
    np.arctan2,
    np.logical_and,
    ndnp.hypot,
]
UNARY = [abs, operator.neg, operator.pos, operator.invert, np.sqrt, nd.exp, ndnp.sqrt]
CONVERSIONS = [bool, int, float, complex, operator.index, hash, len, lambda x: x.item()]
INTEGERS = [0, 1, 2, -1, 3, -7, 127, -128, 255, 256, 2**31, 2**53 + 1, -(2**63), 2**63, 2**64 - 1]
REALS = [0.0, -0.0, 0.1, 2.0, -2.5, 1e-45, 5e-324, 3e38, 1e308, np.inf, -np.inf, np.nan]
NUMBERS = [*INTEGERS, *REALS, True, False, 1.5 - 2j, 2**70]


class General(nd.Array):
    pass


def values(rng, dtype, shape):
    pool = [n % 2**64 for n in INTEGERS] if dtype.kind in "biu" else REALS
    wide = np.array(rng.choices(pool, k=int(np.prod(shape))), "u8" if dtype.kind in "biu" else "d")
    with np.errstate(all="ignore"):
        return wide.reshape(shape).astype(dtype)


def operand(rng, dtype, forms, device):
    """Returns a function that makes one operand, given the class of arrays."""
    form, dtype = rng.choice(forms), dtype if rng.random() < 0.7 else rng.choice(DTYPES)
    host, number = values(rng, dtype, (3,)), rng.choice(NUMBERS)
    if form in ("number", "numpy"):
        return lambda cls: number if form == "number" else host[0]
    key = {"element": 0, "0-d": (0, ...), "vector": ...}[form]
    return lambda cls: nd.asarray(host, device=device).view(cls)[key]


def describe(x):
    if not isinstance(x, nd.Array):
        return type(x), repr(x)
    # Which NaN comes out is left open, but not the sign of a zero.
    return x._is_scalar, x.shape, x.strides, x.dtype, x.flags.writeable, repr(x.tolist())


def outcome(function, makers, cls):
    operands = [make(cls) for make in makers]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*operands)
        except Exception as error:
            return type(error), str(error).replace("General", "Array")
    if function is hash and operands[0] != operands[0]:
        return None  # A NaN hashes by identity.
    same = isinstance(result, nd.Array) and result is operands[0]
    return describe(result), same, [describe(x) for x in operands], [w.category for w in caught]


def agree(function, *makers):
    fast, general = (outcome(function, makers, cls) for cls in (nd.Array, General))
    assert fast == general, (function, [make(nd.Array) for make in makers])


ARRAYS = ["element", "element", "element", "0-d", "vector"]
ANY = [*ARRAYS, "number", "number", "numpy"]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_operators(cpu, dtype):
    rng = random.Random(dtype.char)
    for function in (BINARY + IN_PLACE + UFUNCS) * 20:
        pair = [operand(rng, dtype, ARRAYS, cpu), operand(rng, dtype, ANY, cpu)]
        agree(function, *(pair if function in IN_PLACE else rng.sample(pair, 2)))
    for _ in range(20):
        agree(lambda x: x**2, operand(rng, dtype, ARRAYS, cpu))
    for function in (UNARY + CONVERSIONS) * 8:
        agree(function, operand(rng, dtype, ARRAYS, cpu))


def index_item(rng, device):
    def end():
        return rng.choice([None, None, rng.randint(-5, 5), 2**70, np.int8(1)])

    n = rng.choice([0, 1, 2, -1, -3, 0, 1, 2, 3, -4])
    form = rng.choice([*["int"] * 7, "numpy", "element", "slice", "slice", "other"])
    if form == "element":
        return lambda cls: nd.asarray([n], device=device).view(cls)[0]
    item = {
        "int": n,
        "numpy": rng.choice([np.int64(n), np.uint8(abs(n)), np.uint64(2**64 - 1)]),
        "slice": slice(end(), end(), rng.choice([None, None, 1, -1, 2, -2, 0, -(2**70)])),
        "other": rng.choice([None, ..., None, ..., True, 1.0, 2**64, slice(1.0), np.True_]),
    }[form]
    return lambda cls: item


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_indexing(cpu, dtype):
    rng = random.Random(dtype.char)
    for _ in range(250):
        rank = rng.choice([1, 1, 2, 2, 3, 5])
        host, flipped, frozen = values(rng, dtype, (3,) * rank), rng.random(), rng.random()

        def array(cls, host=host, flipped=flipped < 0.3, frozen=frozen < 0.1):
            made = nd.asarray(host, device=cpu).view(cls)
            made.flags.writeable = not frozen
            return made[::-1].T if flipped else made

        items = [index_item(rng, cpu) for _ in range(rank + rng.choice([0, 0, 0, 0, -1, 1]))]
        agree(lambda a, *key: a[key[0] if len(key) == 1 else key], array, *items)
        value = operand(rng, dtype, ANY, cpu)
        agree(lambda a, v, *key: a.__setitem__(key, v), array, value, *items)


def loop(m):
    total = m[0, 0]
    for i in range(1, 4):
        m[i, i] += m[i - 1, i] * 0.5
        m[i, :2] = m[0, 1:3] - m[i, i]
        if m[i, 0] < total:
            total += nd.sqrt(m[i, 3])
    return float(total), total, m[1:]


def test_the_counters_agree(cpu):
    changes = []
    for cls in (nd.Array, General):
        m = nd.asarray(np.arange(16.0).reshape(4, 4), device=cpu).view(cls)
        gc.collect()
        before = nd.stats()
        kept = loop(m)
        changes.append([kept[0], *map(operator.sub, nd.stats(), before)])
        del kept
        assert nd.stats()[-2:] == before[-2:]
    assert changes[0] == changes[1]


@pytest.mark.parametrize("seed", range(4))
def test_element_writes_never_reach_a_pending_value(device, seed):
    rng, host = random.Random(seed), np.arange(200, dtype="f")
    a, held = nd.asarray(host, device=device), []
    for _ in range(300):
        i, step = rng.randrange(200), rng.randrange(6)
        if step == 0:
            held.append((a + 1, host + 1))
        elif step == 1:
            held.append((a[i], host[i]))
        elif step == 2:
            a[::-1][i] = host[::-1][i] = rng.randrange(100)
        else:
            a[i] += 1
            host[i] += 1
    for ours, expected in [*held, (a, host)]:
        np.testing.assert_array_equal(ours.numpy(), expected)


def test_an_element_write_heeds_later_changes(cpu):
    a = nd.asarray([1.0, 2.0], device=cpu)
    a[0] = 3.0
    version = nd._runtime.core.runtime.version(a)
    a[0] = 4.0
    assert nd._runtime.core.runtime.version(a) != version
    a[0] = 5.0
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        a[0] = 6.0
    assert a[0] == 5.0


def test_an_element_can_be_written_and_shared(cpu):
    x = nd.asarray([1.0], device=cpu)[0]
    x[...] = 2.0
    assert x + 1 == 3.0
    assert np.from_dlpack(x) == 2.0


def test_an_element_stays_on_its_device(device, cpu):
    if device == cpu:
        pytest.skip("needs two devices")
    with pytest.raises(ValueError, match="different devices"):
        nd.ones(3, dtype=nd.float32, device=device) * nd.ones(3, dtype=nd.float32, device=cpu)[0]


def test_the_last_view_returns_borrowed_memory_at_once(cpu):
    host = np.ones(1000)
    alive = weakref.ref(host)
    view = nd.asarray(host, device=cpu, copy=False)[1:][1:]
    del host
    assert alive() is not None
    del view
    assert alive() is None


def test_a_scalar_refuses_to_add_a_stranger_in_place(cpu):
    x = nd.ones(1, device=cpu)[0]
    with pytest.raises(TypeError, match="unsupported operand"):
        x += object()


def test_element_writes_beside_a_thread_that_reads_the_array(cpu):
    a, sums = nd.asarray(np.zeros(1 << 20), device=cpu), []

    def read():
        for _ in range(20):
            doubled = a * 2
            sums.append((float(doubled[0] - doubled[-1]), float(doubled.sum())))

    reader = threading.Thread(target=read)
    reader.start()
    writes = 0
    while reader.is_alive():
        writes += 1
        a[0] = a[-1] = writes
    # Each snapshot lies between two writes, so the first element is at most one ahead.
    assert len(sums) == 20
    assert all(lead in (0, 2) and total % 4 == lead for lead, total in sums)


def random_view(rng, rank):
    """Returns a function that takes a few views, one of another, of an array of some rank."""

    def item():
        ends = [rng.choice([None, None, None, rng.randint(-4, 4)]) for _ in range(2)]
        whole = slice(*ends, rng.choice([None, None, -1, 2]))
        return rng.choice([whole, whole, whole, rng.randint(-1, 0), None, ...])

    steps = [
        operator.attrgetter("T")
        if rng.random() < 0.25
        else operator.itemgetter(tuple(item() for _ in range(rng.randint(1, rank))))
        for _ in range(rng.randint(0, 3))
    ]
    return lambda x: functools.reduce(lambda x, step: step(x), steps, x)


def assign(a, b):
    a[...] = b


def add_to_part(a, b):
    a[::-1] += b


ON_VIEWS = [
    *(operator.add, operator.mul, operator.lt, operator.iadd, operator.matmul, operator.pow),
    *(assign, add_to_part, ndnp.dot, ndnp.maximum, lambda a, b: ndnp.subtract(a, b, out=a)),
    *(lambda a, b: ndnp.where(a > 1, a, b), lambda a, _: a.copy(), lambda a, _: a.sum()),
]


@pytest.mark.parametrize("dtype", "?bLfdD")
def test_views_as_operands(cpu, dtype):
    rng = random.Random(dtype)
    for function in ON_VIEWS * 30:
        rank = rng.choice([1, 2, 2, 3, 5, 7])
        shape = (3,) * rank if rank < 5 else (2,) * rank
        host = np.reshape(rng.choices(range(4), k=np.prod(shape)), shape).astype(dtype)
        first, second = random_view(rng, rank), random_view(rng, rank)
        second = rng.choice([first, second, second])

        def on_views(x, function=function, first=first, second=second):
            return function(first(x), second(x))

        agree(on_views, lambda cls, host=host: nd.asarray(host, device=cpu).view(cls))
        try:
            with np.errstate(all="ignore"):
                on_views(expected := host.copy())
        except (TypeError, ValueError, IndexError):
            continue
        on_views(found := nd.asarray(host, device=cpu))
        np.testing.assert_array_equal(found.numpy(), expected)


def test_a_view_takes_after_its_base_as_that_was(device):
    a = nd.asarray(np.arange(6, dtype="f").reshape(2, 3), device=device)
    row, turned = a[1], a.T
    a.flags.writeable = False
    locked = a[0]
    a.flags.writeable = True
    column = a[:, 2]
    a.shape = (6,)
    row += 1
    assert (column.tolist(), turned.shape, float(turned[0, 1])) == ([2, 6], (3, 2), 4)
    with pytest.raises(ValueError, match="read-only"):
        locked[...] = 0


def test_a_part_of_a_read_only_array_cannot_be_assigned_to_itself(cpu):
    a = nd.zeros((2, 2), device=cpu)
    row = a[0]
    row += 1
    a.flags.writeable = False
    for value in (row, a[0]):
        with pytest.raises(ValueError, match="read-only"):
            a[0] = value


def test_a_chain_of_views_holds_only_the_last(cpu):
    view = nd.arange(5, device=cpu)
    first = weakref.ref(view)
    for _ in range(3):
        view = view[1:]
    assert first() is None
    assert view.tolist() == [3, 4]


def test_an_index_that_reshapes_the_array_selects_from_the_new_shape(cpu):
    a = nd.arange(8, device=cpu)

    class Shrinking:
        def __index__(self):
            a.resize(3)
            return 1

    assert a[Shrinking() :].tolist() == [1, 2]


@pytest.mark.parametrize("code", "bBiIlL")
def test_a_few_elements_by_their_indices(cpu, code):
    host, rng = np.arange(40.0), random.Random(code)
    lowest = -14 if np.dtype(code).kind == "i" else 0
    for step in (1, 3, -3):
        indices = np.array([rng.randrange(lowest, 14) for _ in range(12)], code)
        found = nd.asarray(host, device=cpu)[::step][nd.asarray(indices, device=cpu)[::-2]]
        np.testing.assert_array_equal(found.numpy(), host[::step][indices[::-2]])
    for beyond in (40, np.iinfo(code).max, *([-41] if lowest else [])):
        with pytest.raises(IndexError, match="out of bounds"):
            nd.asarray(host, device=cpu)[nd.asarray([0, beyond], code, device=cpu)]


KEEPERS = {
    "view": lambda x: x.reshape(2, 4),
    "export": np.from_dlpack,
    "pending reader": lambda x: nd.broadcast_to(x, (1000, 8)) + 0,
}


@pytest.mark.parametrize("keep", KEEPERS.values(), ids=KEEPERS)
def test_a_result_takes_the_memory_of_a_released_one_only_if_nothing_needs_it(cpu, keep):
    ones = nd.ones(8, device=cpu)
    released = ones + 1
    kept = keep(released)
    del released
    later = [ones + 5 for _ in range(3)]
    assert (float(kept.min()), float(kept.max()), float(later[0][0])) == (2, 2, 6)


def test_a_result_inherits_nothing_from_a_released_one(cpu):
    ones = nd.ones(8, nd.int64, device=cpu)
    small = ones * 0
    ones[small]  # which learns the bounds
    del small
    with pytest.raises(IndexError):
        ones[(ones << 40)[None]]
    locked = ones + 1
    locked.flags.writeable = False
    del locked
    assert (ones + 1).flags.writeable
