"""ndbridge.numpy: its names, and calls that hold no device array for NumPy to dispatch on."""

import inspect
import io
import pickle
import runpy
import warnings
from fractions import Fraction
from pathlib import Path

import numpy
import pytest
from numpy_calls import CALLS, INPUTS, assert_same

import ndbridge as nd
import ndbridge.numpy as np
from ndbridge.numpy._names import ABSENT

MODULES = {
    "": (numpy, np),
    **{n: (getattr(numpy, n), getattr(np, n)) for n in ("fft", "linalg", "random")},
}


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_is_offered_or_has_a_reason(module):
    theirs, ours = MODULES[module]
    for name in (name for name in theirs.__all__ if name[0] != "_"):
        if theirs is numpy and name in ABSENT:
            with pytest.raises(AttributeError, match=ABSENT[name][:12]):
                getattr(ours, name)
            continue
        mine, original = getattr(ours, name), getattr(theirs, name)
        assert name in dir(ours) and callable(mine) == callable(original), name
        if inspect.isfunction(getattr(original, "_implementation", None)):
            assert inspect.signature(mine) == inspect.signature(original), name


def test_arrays_have_numpy_s_attributes():
    lacking = {name for name in dir(numpy.ndarray) if name[0] != "_"} - set(dir(nd.Array))
    only_raising = {"itemset", "newbyteorder", "ptp", "tostring"}  # in older versions
    assert lacking - only_raising == {"ctypes", "data", "getfield", "setfield"}


def test_the_stubs_and_the_page_are_current():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "generate_numpy_names.py"))
    if generator["NOTICE"] not in (generator["ROOT"] / "docs/numpy-names.md").read_text():
        pytest.skip("they describe another version of NumPy")
    stale = [path.name for path, text in generator["files"]().items() if path.read_text() != text]
    assert not stale, "run python python/generate_numpy_names.py"


def outcome(call, module, **arrays):
    with warnings.catch_warnings(action="ignore"):
        return eval(call, {"np": module, **arrays})


@pytest.mark.parametrize("given", [nd.asarray, numpy.array], ids=["device", "host"])
def test_the_table_s_calls(given, cpu):
    for name, calls in CALLS.items():
        for call in calls if hasattr(numpy, name.split(".")[0]) and "lib." not in name else ():
            used = [n for n in compile(call, "", "eval").co_names if n in INPUTS]
            hosts, ours = ({n: make(INPUTS[n]) for n in used} for make in (numpy.array, given))
            want, got = outcome(call, numpy, **hosts), outcome(call, np, **ours)
            if isinstance(got, numpy.ndarray):  # only a host output, or like= a host array
                assert "like=" in call or ".copy()" in call or id(got) in map(id, ours.values())
                got = nd.asarray(got)
            assert_same(got, want, cpu, call)
            for n in used:
                assert_same(nd.asarray(ours[n]), hosts[n], cpu, f"{n} after {call}")


ON_DEVICE = """
    array([[1, 2], [3, 4]], ndmin=3); asarray(object, 'f4'); array(2.5); array([np.ones(2)] * 2)
    zeros(shape=(2, 3), dtype=np.int8, order='F'); ones(2, complex); full((2,), 7); eye(2, k=1)
    arange(5); arange(1, 2, 0.25); arange(stop=3); identity(2); zeros(2, device='cpu', like=None)
    zeros_like([1, 2]); ones_like(np.eye(2), bool); full_like(np.arange(3), 2.5, shape=(2, 1))
    empty_like(np.eye(0)); ndarray((0, 2), dtype=np.float32); require([1, 2], 'f4', ['C', 'W'])
    linspace(0, 1, 7); linspace(-3, 3, 5, False, dtype=int); linspace(0, 1, 1); linspace(0, 1, 0)
    linspace(np.float32(0), np.float32(1), 4); linspace([0, 1], 2, 3, axis=1); linspace(0, 1j, 3)
    logspace(0, 2, 3); geomspace(1, 1000, 4); geomspace(-8, -1, 3, endpoint=False); indices((2, 3))
    indices((2, 3), 'f4', True); fromfunction(lambda i, j, k: i * j + k, (2, 3), k=1); tri(3, 4, -1)
    tri(2, dtype=bool); tril_indices(3, 1, 4); triu_indices(4, k=1); diag_indices(2, 3)
    mask_indices(3, np.triu, 1); ix_([0, 1], [True, False, True], []); meshgrid([1, 2], [3.0])
    hanning(5); hamming(6); blackman(7); bartlett(4); hanning(1); hanning(0); fft.fftfreq(5, d=0.1)
    fft.rfftfreq(n=6); fft.fft([1, 2, 3]); linalg.inv([[2, 0], [0, 4]]); mgrid[0:2, 1:7:2]
    mgrid[:3]; mgrid[0:1:5j]; mgrid[-1:1:3j, 0:1:0.25]; mgrid[0:1:1j, 3:3]; ogrid[:2, :3, 1:2]
    ogrid[0:1:3j, :2]; r_[1:4, 0, [5, 6]]; r_[0:1:3j, 7]; r_[np.ones(2, 'f4'), 2.5]
    r_['0,2', [1, 2], [3, 4]]; r_['1,2,0', [1, 2], 3:5]; r_['-1', np.eye(2), np.eye(2)]; r_[True]
    c_[[1, 2], [3, 4]]; c_[np.eye(2), :2]; c_[np.ones((1, 2)), 0, 1.5]; sum([1, 2]); sort([3, 1])
    reshape(range(4), (2, 2)); where([True, False], 1, 2.5); tril([1, 2]); concatenate(([1], [2.5]))
    stack([[1], [2]], axis=1); einsum('i,i', [1, 2], [3, 4]); pad([1], 1); nan_to_num([np.nan])
    clip([1, 5], 2, 3); isclose(1.0, [1, 2]); repeat(3, 2); sum(a=[[1]], axis=0); add([1], 2)
    add(1, [2], dtype='f4'); add.reduce([[1, 2]], 1); add.accumulate([1, 2]); sqrt([4])
    multiply.outer([1, 2], [3]); divmod([7], 2); matmul([[1]], [2]); negative([1], np.zeros(1))
    add(1, 2, out=np.zeros(2), where=np.array([True, False])); isscalar(np.ones(2).sum())
    isscalar(np.array(1)); isfortran(np.eye(2).T); asarray_chkfinite([1.0]); fromiter(range(3), int)
    frombuffer(b'abcd', 'u2'); loadtxt(['1 2', '3 4']); fromstring('1 2', sep=' ')
"""
METHODS = """
    x.argpartition(2)[:, 2]; np.sort(v).searchsorted(x, 'right'); (k % 2).choose([v, 0]); x.trace(1)
    (k % 2).choose(v, 0); x.compress([1, 0, 1], 0); x.put([0, 7], [1, 2]) or x; k.byteswap()
    z.T.byteswap(True).byteswap(); i.tobytes(); i.T.tobytes('A'); i[::2].tobytes('F'); s.tobytes()
    v.partition(2) or v[2]; x.sum(0, where=m, initial=1); x.max(initial=9); x.mean(1, where=m)
    x.clip(0, 1, dtype='f4'); x.clip(0, 1, out=x.astype('i4'), casting='unsafe')
    m.all(0, where=m); x.std(ddof=1, where=m); x.resize(2, 3, refcheck=False) or x
    k.resize((2, 4), refcheck=False) or k; x.setflags(write=False) or x.flags.writeable
"""


def each(listing):
    return [call.strip() for call in listing.strip().replace("\n", ";").split(";")]


@pytest.mark.parametrize("call", each(ON_DEVICE))
def test_makes_device_arrays_under_the_guard(call, cpu):
    with nd.transfer_guard("raise"):
        got = outcome(f"np.{call}", np, object=numpy.arange(3))
    assert_same(got, outcome(f"np.{call}", numpy, object=numpy.arange(3)), cpu, call)


@pytest.mark.parametrize("call", each(METHODS))
def test_methods(call, cpu):
    want = outcome(call, numpy, **{n: x.copy() for n, x in INPUTS.items()})
    assert_same(outcome(call, np, **{n: nd.asarray(x) for n, x in INPUTS.items()}), want, cpu, call)


@pytest.mark.parametrize(
    "call", each("kaiser(4, 2); cbrt([8]); add.reduceat([1, 2, 3], [0, 2]); vectorize(abs)([-1])")
)
def test_the_host_does_the_rest_under_the_guard(call, cpu):
    assert_same(outcome(f"np.{call}", np), outcome(f"np.{call}", numpy), cpu, call)
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError, match="runs on the host"):
        outcome(f"np.{call}", np)


@pytest.mark.parametrize(
    "call",
    each("""sqrt(2); add(np.float32(1), 2); round(2.5); array(['a']); zeros(2, object)
    unique(['b', 'a']); sum(np.ma.array([1, 2], mask=[0, 1])); equal(['a'], 'a'); r_['r', 1, 2]
    array([2**70]); prod([2**70, 3])"""),
)
def test_numbers_and_what_no_device_holds_stay_with_numpy(call, cpu):
    with nd.transfer_guard("raise"):
        assert repr(outcome(f"np.{call}", np)) == repr(outcome(f"np.{call}", numpy))


@pytest.mark.parametrize(
    "call",
    each("""zeros(2, nonsense=1); sum([1], nonsense=1); add([1], 2, nonsense=1); linspace(0, 1, -1)
    linspace(0, 1, 2.5); ix_([[1]]); arange(); ones(2).sort(kind='x'); ones(2).sum(nonsense=1)
    linalg.inv(np.eye(2, dtype='f2')); asarray_chkfinite([np.inf]); fft.fft([1], norm='x')
    einsum()"""),
)
def test_raises_like_numpy(call, cpu):
    with pytest.raises((TypeError, ValueError)) as expected:
        outcome(f"np.{call}", numpy)
    with pytest.raises(expected.type):
        outcome(f"np.{call}", np)


def test_arrays_choose_the_device(cpu):
    single = nd.Device("cpu", fp64=False)
    a = np.ones(2, device=single)
    made = [np.asarray(a), np.array([a, a]), np.zeros(2, like=a), np.zeros_like(a), np.r_[a, 1:3]]
    made += [np.hstack([[1], a]), np.take([1, 2], a.astype(int)), np.linspace(0, 1, device=single)]
    assert {x.device for x in made} == {single}
    assert np.asarray(a) is a and np.asarray(a, device="cpu").device == cpu


def test_pandas_answers_for_itself(cpu):
    column = pytest.importorskip("pandas").Series([4, numpy.nan])
    assert np.mean(column) == 4 and type(np.sqrt(column)) is type(column)
    assert type(np.asarray(column)) is nd.Array


def test_ndarray_serves_isinstance_and_subclasses(cpu):
    class Tagged(np.ndarray):
        pass

    assert all(isinstance(x, np.ndarray) for x in (np.ones(1), numpy.ones(1), Tagged(2)))
    assert not isinstance([1], np.ndarray) and not isinstance(np.ones(1), Tagged)
    assert type(np.ndarray(2)) is nd.Array and type(np.ones(2).view(Tagged) + 1) is Tagged


def test_functions_pickle_by_name_and_nd_offers_what_it_lacks():
    for function in (np.sum, np.concat, np.abs, np.linalg.norm, np.linalg.trace, np.zeros):
        assert pickle.loads(pickle.dumps(function)) is function
    assert isinstance(np.abs, np.ufunc) and np.abs is np.absolute and np.add.identity == 0
    assert nd.hstack is np.hstack and nd.clip is not np.clip and "hstack" not in nd.__all__


def test_assignment_to_shape(device):
    a = np.arange(6)
    earlier, pending = a[:], a + 1
    a.shape = 2, -1
    a[1, 0] = 9
    assert (a.shape, a.ndim, earlier.tolist()) == ((2, 3), 2, [0, 1, 2, 9, 4, 5])
    assert pending.tolist() == [1, 2, 3, 4, 5, 6]
    with pytest.raises(ValueError, match="shape"):
        a.shape = 5
    with pytest.raises(AttributeError, match="use reshape"):
        a.T.shape = 6
    with pytest.raises(AttributeError, match="scalar"):
        a.sum().shape = 1


def test_files(cpu, tmp_path):
    file = io.BytesIO()
    with nd.transfer_guard("raise"):
        np.save(file, np.arange(2), allow_pickle=False)
        np.save(file, np.array(["a"]))
        file.seek(0)
        assert (type(np.load(file)), np.load(file).tolist()) == (nd.Array, ["a"])
        np.savetxt(tmp_path / "text", np.eye(2))
        np.loadtxt(tmp_path / "text").tofile(tmp_path / "raw")
        np.fromfile(tmp_path / "raw").dump(tmp_path / "pickle")
    np.testing.assert_equal(pickle.loads((tmp_path / "pickle").read_bytes()), [1, 0, 0, 1])


def test_no_write_through_host_memory_is_lost(device):
    a, memory = np.zeros(2, "u1"), bytearray(1)

    def iterate():
        for element in np.nditer(a, op_flags=["readwrite"]):
            element[...] = 1

    for write in (iterate, lambda: np.frombuffer(memory, "u1").fill(1)):
        if device.id == "cpu":
            write()
        else:
            with pytest.raises(ValueError, match="read-only"):
                write()
    assert a.tolist() == [*memory] * 2 == [device.id == "cpu"] * 2


def test_max_work_bounds_shares_memory(cpu):
    a = np.arange(6)
    assert not np.shares_memory(a[::2], a[1::2])
    with pytest.raises(numpy.exceptions.TooHardError):
        np.shares_memory(a[::2], a[1::2], max_work=0)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_numpy_sees_what_it_would_have_been_given(cpu):
    assert np.bincount([], minlength=2).tolist() == [0, 0]
    assert np.quantile([1, 2], Fraction(1)) == 2
    assert np.bmat(np.eye(2)).tolist() == [[1, 0], [0, 1]]


def test_a_program_s_own_array_method_may_give_a_device_array(cpu):
    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

    assert np.asarray(Wrapper()).tolist() == [0, 1, 2]
    assert np.sum(Wrapper()) == 3


def test_random_state_shuffles_whole_rows_as_numpy_does(cpu):
    ours, theirs = np.arange(12).reshape(6, 2), numpy.arange(12).reshape(6, 2)
    pickle.loads(pickle.dumps(np.random.RandomState(0))).shuffle(ours)
    numpy.random.RandomState(0).shuffle(theirs)
    assert ours.tolist() == theirs.tolist()
    assert isinstance(numpy.random.RandomState(), np.random.RandomState)


def test_the_seed_and_the_state_govern_random_integers(cpu):
    np.random.seed(1)
    state, drawn = np.random.get_state(legacy=False), np.random.random_integers(3, size=99)
    np.random.set_state(state)
    assert np.random.random_integers(1, 3, 99).tolist() == drawn.tolist()
    assert np.unique(drawn).tolist() == [1, 2, 3]
