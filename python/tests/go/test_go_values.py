"""Containers, constants, errors, generics and time, between Python and Go."""

import datetime as dt
import pickle
import zoneinfo

import numpy as np
import pandas as pd
import pytest
from go_support import SAMPLE, ZOO, needs_go

import ndbridge as nd

pytestmark = needs_go


@pytest.fixture(scope="module")
def m():
    return nd.go.load(ZOO)


def test_containers_nest(m):
    table = {"a": [{1: True}, {}], "b": []}
    given = (("x", "é"), [m.Point(X=1), {"Y": 2}], np.arange(3), table)
    assert m.Containers(*given) == (["x", "é"], [m.Point(X=1), m.Point(Y=2)], (0, 1, 2), table)
    assert m.Anonymous({"A": ["x"]}) == {"A": ["x"]}


@pytest.mark.parametrize(
    ("changed", "error", "message"),
    [
        ({"words": "abc"}, TypeError, r"words \(\[\]string\) takes a list, not str"),
        ({"words": ["a", 1]}, TypeError, r"at \[1\] takes a str, not int"),
        ({"triple": (1, 2)}, TypeError, "takes 3 values, not 2"),
        ({"table": {"a": [{2**63: True}]}}, OverflowError, r"table\['a'\]\[0\]\[\d+\] is out of"),
    ],
)
def test_a_misfit_is_located(m, changed, error, message):
    with pytest.raises(error, match=message):
        m.Containers(**{"words": [], "points": [], "triple": (1, 2, 3), "table": {}} | changed)


def test_none_is_nil_both_ways(m):
    assert m.Nils(*[None] * 6) == (None,) * 6
    assert m.Nils(None, [], {}, None, None, 0) == (None, [], {}, None, None, 0)


def test_a_write_through_a_pointer_is_never_lost(m):
    n = np.array([1])
    m.Increment(n)
    assert n[0] == 2
    with pytest.raises(ValueError, match=r"changed argument n.*np\.array"):
        m.Increment(1)


@pytest.mark.parametrize(
    ("value", "go_type"),
    [
        *((None, "<nil>"), (True, "bool"), (1, "int"), (2**63, "uint64"), (1.5, "float64")),
        *((1j, "complex128"), ("é", "string"), (np.float32(1), "float32")),
        ([1, ["a", None]], "[]interface {}"),
        ({"a": {"b": 1}}, "map[string]interface {}"),
        ({1: 2}, "map[interface {}]interface {}"),
        (dt.datetime(2020, 1, 2, tzinfo=dt.UTC), "time.Time"),
    ],
)
def test_any_takes_and_gives_plain_data(m, value, go_type):
    assert (m.TypeOf(value), m.Echo(value)) == (go_type, value)


def test_any_takes_arrays_and_objects(m, cpu):
    arrays = b"ab", np.ones(2, "i4"), np.ones((2, 2)), nd.ones(2)
    assert list(map(m.TypeOf, arrays)) == ["[]uint8", "[]int32", "*bridge.Array", "*bridge.Array"]
    assert m.Echo({"x": [np.eye(2)]})["x"][0].tolist() == [[1, 0], [0, 1]]
    box = m.Box()
    assert m.Echo([box])[0] is box
    assert (m.TypeOf(box), m.TypeOf(m.GrowCopy(box))) == ("*zoo.Box", "zoo.Box")
    with pytest.raises(TypeError, match=r"takes a number, .* not object"):
        m.Echo(object())


def test_cycles_and_explosions_are_refused(m):
    ring, doubled = [], [0]
    ring += ring, ring
    for _ in range(60):
        doubled = [doubled, doubled]
    for call in (lambda: m.Echo(ring), m.Ring):
        with pytest.raises(ValueError, match=r"contains itself.* limit of 100 levels"):
            call()
    for call in (lambda: m.Echo(doubled), lambda: m.DoubleRows(np.empty((10**12, 0)))):
        with pytest.raises(ValueError, match="limit of 16777216 values"):
            call()
    deep = 0
    for _ in range(100):
        deep = [deep]
    assert m.Echo(deep) == deep


@pytest.mark.parametrize("wrap", [np.asarray, list, lambda x: nd.asarray(x, copy=False)])
@pytest.mark.parametrize("columns", [2, 3])
def test_the_rows_of_a_matrix_are_lent(m, cpu, wrap, columns):
    x = np.arange(6.0).reshape(2, 3)[:, :columns]
    expected = 2 * x
    addresses, rows = m.DoubleRows(wrap(x))
    assert addresses.tolist() == [row.ctypes.data for row in x]
    assert [row.tolist() for row in rows] == x.tolist() == expected.tolist()


def test_a_slice_takes_what_has_no_memory_as_read_only(cpu):
    sample = nd.go.load(SAMPLE)
    for x in ([1, 2.0], (np.float32(1), 2), [[1], [2]], pd.Series([1.0, 2]), pd.Series([1, 2])):
        assert sample.Sum(x) == 3
    with pytest.raises(ValueError, match=r"changed argument x, which is read-only.*np\.array"):
        sample.Scale([1, 2], 2)
    with pytest.raises(OverflowError, match="argument x is out of range for float32"):
        sample.Scale([1e300], 1)
    with pytest.raises(TypeError, match="takes an integer, not float"):
        sample.Await([1.5, 1])
    with pytest.raises(TypeError, match="takes a real number, not list"):
        sample.Sum([[1], [2, 3]])


def test_read_only_lends_or_converts(m, cpu):
    x = np.frombuffer(np.float64(7).tobytes())
    assert m.Peek(x) == m.Peek(nd.asarray(x, copy=False)) == (x.ctypes.data, 7)
    for other in ([7], np.int32([7]), np.array([7], ">f8"), np.float64([7, 8, 9])[::2]):
        assert m.Peek(other)[1] == 7
    with pytest.raises(TypeError, match="holds complex128"):
        m.Peek(np.array([1j]))


def test_any_nonzero_byte_is_true(m):
    raw = np.uint8([1, 2, 0, 255])
    assert (m.CountTrue(raw.view(bool)), raw.tolist()) == (3, [1, 2, 0, 0])


def test_variadics(m):
    assert m.Median(3, 1, 2) == m.Median(np.float64([3, 1, 2])) == 2
    assert np.isnan(m.Median())


def test_generics_follow_the_arguments(m, cpu):
    for dtype in ("int32", "int64", "float32", "float64"):
        x = np.ones(2, dtype)
        assert (m.Scale(x, by=3), x.tolist()) == (dtype, [3, 3])
    assert [m.Most(x) for x in (["a", "b"], [1, 2**62 + 1], [1, 2.5])] == ["b", 2**62 + 1, 2.5]
    assert m.Scale[np.float32](None, 1) == "float32"
    with pytest.raises(TypeError, match=r"argument by .*takes an integer"):
        m.Scale(np.ones(2, "i4"), 0.5)
    stack = m.NewStack()
    stack.Push("x")
    assert pickle.loads(pickle.dumps(stack)).Items == ["x"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("Areas", "generic"), ("Stack", "generic"), ("Unsafe", "p has type unsafe.Pointer")],
)
def test_what_is_not_bound_says_why(m, name, reason):
    with pytest.raises(TypeError, match=reason):
        getattr(m, name)()


def test_constants_and_variables(m):
    assert (m.Huge, m.Third, m.Greeting, m.Yes, m.Turn) == (
        2**100,
        1 / 3,
        'a "quote"\n',
        True,
        1 - 2j,
    )
    m.Level = 5
    assert (m.Raise(), m.Level, "Level" in dir(m)) == (6, 6, True)
    m.Origin.X = 2
    assert m.Origin.X == 2


def test_time(m):
    before = dt.datetime(2021, 3, 28, 0, 30, 0, 5, zoneinfo.ZoneInfo("Europe/London"))
    after, by = m.Later(before, dt.timedelta(hours=1))
    assert (after.isoformat(), by, type(by)) == ("2021-03-28T02:30:00.000005+01:00", 3600e9, int)
    assert m.Later(earliest := dt.datetime.min.replace(tzinfo=dt.UTC), 0)[0] == earliest
    with pytest.raises(TypeError, match="naive"):
        m.Later(dt.datetime(2020, 1, 1), 0)
    with pytest.raises(OverflowError, match="argument by"):
        m.Later(before, dt.timedelta.max)


def test_errors_are_matched_as_go_matches_them(m):
    with pytest.raises(m.ErrMissing, match=r"^parse: line 3: missing$") as caught:
        m.Parse()
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, m.ParseError)
        assert isinstance(error, nd.go.GoError)
        assert not isinstance(error, m.ErrOther)
        assert (error.Line, type(error.Err), m.IsMissing(error)) == (3, m.ErrMissing, True)
    with pytest.raises(m.ErrMissing, match="panic: missing"):
        m.PanicMissing()
    made = m.ParseError(Line=1, Err=m.ErrMissing)
    assert str(made) == "line 1: missing"
    errors = made, m.ErrMissing, m.ErrOther, ValueError(), None
    assert list(map(m.IsMissing, errors)) == [True, True, False, False, False]


def test_results_beside_an_error_are_not_lost(m):
    with pytest.raises(m.ErrOther) as caught:
        m.Partial()
    assert caught.value.results == ("half", 2)


def test_a_plain_error_pickles():
    with pytest.raises(nd.go.GoError) as caught:
        nd.go.load(SAMPLE).Fail()
    assert repr(pickle.loads(pickle.dumps(caught.value))) == "GoError('it went wrong')"


def test_a_data_frame_is_its_rows(m):
    frame = pytest.importorskip("pandas").DataFrame({0: [1.0, 2], 1: [3, 4]})
    store = m.NewStore(None)
    store.KeepRows(frame)
    assert [row.tolist() for row in store.Data()[1]] == [[1, 3], [2, 4]]
    with pytest.raises(ValueError, match="copy of the DataFrame"):
        m.DoubleRows(frame)
