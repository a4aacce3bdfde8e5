"""Go's types as classes: identity, protocols, pickles and lifetimes."""

import copy
import enum
import gc
import inspect
import pickle
import pydoc
import time
import weakref
from collections.abc import Mapping

import cloudpickle
import numpy as np
import pytest
from go_support import SAMPLE, ZOO, needs_go

import ndbridge as nd

pytestmark = needs_go


@pytest.fixture(scope="module")
def m():
    return nd.go.load(ZOO)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def eventually(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_struct_is_a_class(m):
    box = m.Box(X=1, Size={"X": 2, "Y": 3})
    assert (box.X, box.Point.X, box.Y, box.Area(), box.Next) == (1, 1, 0, 6, None)
    assert box.Plus(q=m.Point(Y=2)) == m.Point(X=1, Y=2) != m.Point()
    assert m.Hider().X() == "method"
    assert repr(box.Size) == "zoo.Point(X=2.0, Y=3.0)"
    assert list(inspect.signature(m.Point).parameters) == ["X", "Y"]
    with pytest.raises(TypeError, match="no field 'Z': the exported ones are X, Y"):
        m.Point(Z=1)
    with pytest.raises(TypeError, match=r"Point\.X: .*takes a real number, not str"):
        box.Size.X = "1"
    with pytest.raises(AttributeError):
        box.x = 1


def test_pointers_keep_their_identity_and_values_are_copied(m):
    box = m.Box()
    box.Next = box
    assert box.Self() is box is box.Next is m.Largest(box)
    m.Grow(box, 2)
    assert (m.GrowCopy(box).Size.X, box.Size.X) == (3, 2)
    size = box.Size
    size.Y = 4
    assert box.Area() == 8
    del box
    m.Living()
    assert size.Y == 4


def test_values_compare_by_value_and_pointers_by_identity(m):
    *_, by_value, by_pointer, _, _, _ = m.NewEverything().Any
    assert {by_value: 1}[m.Point(X=1, Y=2)] == 1
    assert len({m.NewKey(1), m.NewKey(1), m.NewKey(2)}) == 2
    assert by_pointer != m.Point(X=3, Y=4)
    seen = {by_pointer}
    by_pointer.X = 0
    assert by_pointer in seen


def test_an_interface_takes_what_implements_it(m):
    assert type(m.Largest(m.Point())) is m.Point
    assert [isinstance(x, m.Shape) for x in (m.Box(), m.Secret(), m.NewTally())] == [
        True,
        True,
        False,
    ]
    hidden = m.Largest(m.Secret(), m.Box())
    assert (type(hidden), hidden.Area(), hidden is m.Secret()) == (m.Shape, 9, True)
    with pytest.raises(TypeError, match=r"argument shapes .*zoo\.Tally, which has no method Area"):
        m.Largest(m.NewTally())
    with pytest.raises(TypeError, match=r"at \[0\] takes a Go object .*such as .*zoo\.Box"):
        m.Largest(1)
    with pytest.raises(TypeError, match=r"argument b \(\*zoo\.Box\) cannot take a \*zoo\.Point"):
        m.Grow(m.Point(), 1)
    with pytest.raises(TypeError, match=r"cannot make a zoo.Shape"):
        m.Shape()


def test_an_object_of_another_library_is_refused(m):
    with pytest.raises(TypeError, match=r"another library.*nd\.go\.load\(\[first, second\]\)"):
        nd.go.load(SAMPLE).Sum(m.Names())


def test_methods_give_protocols(m):
    with m.NewTally() as tally:
        tally.Add(2)
        assert (len(tally), dict(tally)) == (2, {0: 1, 1: 1})
        assert str(tally) == repr(tally) == "tally of 2"
        clones = copy.deepcopy(tally), copy.copy(tally)
    assert [len(t) for t in (tally, *clones)] == [0, 2, 2]


def test_containers_with_methods_are_objects(m):
    names = m.Names(["b", "a"])
    names.Add("c")
    names.Sort()
    names[-1] = "z"
    assert (names, names[0], names[1:], len(names)) == (["a", "b", "z"], "a", ["b", "z"], 3)
    assert m.Containers(names, None, (0, 0, 0), None)[0] == list(names) == pickled(names)
    with pytest.raises(IndexError):
        names[3]
    scores = m.NewScores()
    scores["c"] = 4
    del scores["a"]
    assert isinstance(scores, Mapping)
    assert (scores.Total(), dict(scores), "a" in scores) == (6, {"b": 2, "c": 4}, False)


def test_named_numbers_have_their_methods_and_constants(m):
    boiling = m.Boiling()
    assert (boiling, boiling.Kelvin(), str(boiling), m.Freezing.Kelvin()) == (
        100,
        373,
        "100 C",
        273,
    )
    with pytest.raises(TypeError, match="immutable"):
        boiling.Warm()
    assert issubclass(m.Colour, enum.IntEnum)
    assert m.After(0) is m.Green is m.Colour.Green is pickled(m.Green)
    assert (m.After(m.Green), repr(m.After(6))) == (2, "Colour(7)")
    assert [m.TypeOf(pickled(v)) for v in (m.After(6), boiling)] == ["zoo.Colour", "zoo.Celsius"]


def test_help_shows_the_comments(m):
    text = pydoc.plain(pydoc.render_doc(m))
    for comment in (
        "Point is a place",
        "Plus adds two",
        "X runs to",
        "Y runs up",
        "ErrMissing says",
    ):
        assert comment in text
    assert "X runs to the right" in m.Box.X.__doc__
    assert "may keep data" in m.NewStore.__doc__
    assert "may keep" not in m.Store.Address.__doc__


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_exported_fields_come_back_exactly(m, cpu, duplicate):
    original = m.NewEverything()
    assert m.Equal(duplicate(original), m.NewEverything())
    original.Weights = np.arange(2.0)
    twin = duplicate(original)
    twin.Weights[0] = 5
    assert (twin.Weights.tolist(), original.Weights.tolist()) == ([5, 1], [0, 1])


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_copies_keep_cycles_and_sharing(m, duplicate):
    a, b = m.Box(X=1), m.Box(X=2)
    a.Next, b.Next = b, a
    c, d = duplicate((a, b))
    assert (c.Next is d, d.Next is c, c is a, d.X) == (True, True, False, 2)
    assert copy.copy(a).Next is b


def test_marshalers_are_used_unless_they_would_lose_a_field(m):
    assert pickled(m.NewBinary(7)).N() == 7
    labelled = pickled(m.Labelled(Binary=m.NewBinary(7), Label="x"))
    assert (labelled.N(), labelled.Label) == (7, "x")


def test_what_cannot_be_restored_is_refused(m):
    with pytest.raises(TypeError, match=r"field data is not exported.*MarshalBinary and Unmarshal"):
        pickle.dumps(m.NewStore(None))
    with pytest.raises(TypeError, match="holds a function"):
        copy.deepcopy(m.Everything(Callback=print))
    with pytest.raises(TypeError, match=r"\*zoo\.secret"):
        pickle.dumps(m.Everything(Shape=m.Secret()))


@pytest.mark.parametrize(
    "payload",
    [
        *(None, 1, ["Text"], ["Gone", 1], ["Text", 1], [1, 1], ["When", b"x"], ["Optional", []]),
        *(["Numbers", ["float64", bytes(8)]], ["Numbers", ["float32", bytes(3)]]),
        *(["Shape", ["int", 1]], ["Shape", ["[]" * 999 + "int", None]], ["Text", (10**6, 1)]),
    ],
)
def test_a_damaged_state_is_refused(m, payload):
    with pytest.raises((TypeError, nd.go.GoError)):
        m.Everything().__setstate__(("value", payload, None))


def test_classes_and_methods_pickle_by_reference(m):
    for dumps in (pickle.dumps, cloudpickle.dumps):
        for member in (m.Box, m.Colour, m.ErrMissing, m.ParseError, m.Box.Area, m.Scale["int32"]):
            assert pickle.loads(dumps(member)) is member
        assert pickle.loads(dumps(m.Box(Size={"X": 2, "Y": 2}).Area))() == 4


def test_a_python_subclass_is_a_go_object(m):
    class Square(m.Box):
        def __init__(self, side):
            super().__init__(Size={"X": side, "Y": side})
            self.side = side

    square = Square(3)
    twin = copy.deepcopy(square)
    assert (m.Largest(square) is square, type(twin), twin.side, twin.Area()) == (True, Square, 3, 9)


def test_the_reference_count_lets_go(m):
    objects = [m.NewCounted() for _ in range(100)]
    assert m.Living() == 100
    alive = weakref.ref(objects[0])
    objects.clear()
    assert alive() is None
    eventually(lambda: m.Living() == 0)


def test_a_kept_slice_is_gos_own(m, cpu):
    x, rows = np.arange(1e5), np.ones((3, 2))
    alive = weakref.ref(x)
    store = m.NewStore(x)
    store.KeepRows(rows)
    x[:], rows[:] = 0, 0
    del x
    assert alive() is None
    data, kept = store.Data()
    assert (data[-1].item(), [row.tolist() for row in kept]) == (99999, [[1, 1]] * 3)


def test_a_slice_that_is_not_kept_is_lent(m):
    x = np.ones(3)
    assert m.NewStore(None).Address(x) == x.ctypes.data


def test_copies_are_written_back_and_overlap_as_their_originals_do(m):
    x = np.zeros(4)
    m.NewStore(None).Shift(x[1:], x[:3])
    assert x.tolist() == [0, 1, 2, 3]


def test_writing_back_a_copy_undoes_nobody_elses_write(m):
    x, expected = np.zeros(2000), np.zeros(2000)
    expected[[0, 1500, 1501, 1999]] = 7, -1, -1, 7

    def meanwhile():
        x[[0, 1999]] = 7
        m.NewStore(None).Mark(x, 1501, int)

    m.NewStore(None).Mark(x, 1500, meanwhile)
    assert x.tolist() == expected.tolist()


def test_an_array_over_a_lent_slice_is_copied_and_one_over_gos_is_shared(m):
    x = np.arange(3.0)
    wrapped = m.Wrap(x)
    x[:] = 0
    assert wrapped.tolist() == [1, 2]
    store = m.NewStore(x)
    store.Wrapped()[0] = 5
    assert store.Data()[0].tolist() == [5, 0, 0]


def test_a_kept_array_outlives_pythons(m, device, no_leaks):
    store = m.NewStore(None)
    store.KeepArray(nd.arange(3, dtype="f4"))
    gc.collect()
    with nd.default_device("cpu"):
        assert nd.asarray(store).device == device
    with nd.transfer_guard("raise"):
        np.asarray(store)[0] = 9
    assert store.Array().tolist() == [0, 1, 2]
    del store
    gc.collect()


def test_replaced_arrays_do_not_pile_up(m):
    store, arguments = m.NewStore(None), []
    for _ in range(12):
        x = np.empty(1 << 22)
        arguments.append(weakref.ref(x))
        store.KeepArray(x)
    assert sum(ref() is not None for ref in arguments) <= 5
