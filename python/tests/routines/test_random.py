"""nd.random: NumPy's bits where they are promised, and its laws elsewhere."""

import copy
import doctest
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import ndbridge as nd
from ndbridge.random import _generator, _legacy

COUNT = 60_000
LEAST_P = 1e-4  # The seeds are fixed, so a test that passes always will.


@pytest.fixture
def law_device(device):
    """A law takes OpenCL many compiles, and test_devices_agree carries cpu's over to it."""
    if device.id != "cpu" and os.environ.get("NDBRIDGE_STRESS") != "1":
        pytest.skip("a long run: use make stress")
    return device


def both(seed=7):
    return nd.random.default_rng(seed), np.random.default_rng(seed)


def test_random_and_uniform_give_numpys_bits(device):
    ours, theirs = both()
    calls = [("random", size, "float32") for size in (3, 0, 1, None, (4, 5), 70_001, 2)]
    if device.fp64:
        calls[3:3] = [("random", size) for size in (None, 0, (3, 1001), 300_007)]
        calls += [("uniform", -2.5, 7, 1000), ("uniform", [0, 1, 2], [[5], [9]]), ("uniform",)]
    for name, *args in calls:
        got, expected = getattr(ours, name)(*args), np.asarray(getattr(theirs, name)(*args))
        assert got.shape == expected.shape
        np.testing.assert_array_equal(got.numpy(), expected)
    assert ours.bit_generator.state == theirs.bit_generator.state


def test_a_single_draw_is_numpys_own_with_no_transfer(device, counted, no_leaks):
    ours, theirs = both()
    calls = [("normal", 1, 2), ("standard_normal",), ("exponential", 2), ("gamma", 0.5, 2)]
    calls += [("beta", 2, 3), ("poisson", 30), ("binomial", 9, 0.4), ("integers", 1000)]
    calls += [("integers", 0, 2, None, bool), ("integers", 2**63, 2**64, None, "u8")]
    for name, *args in calls:
        got, expected = getattr(ours, name)(*args), np.asarray(getattr(theirs, name)(*args))
        assert counted().uploads == 0
        if expected.dtype == float and not device.fp64:
            expected = expected.astype("f4")
        assert (got.device, got.dtype, got.item()) == (device, expected.dtype, expected.item())
        assert hash(got) == hash(expected.item())


@pytest.mark.parametrize("ends", [(-1, -5), (2, 3), ([0, 5, 1], [1, 2, 1])])
def test_the_modules_uniform_takes_its_ends_in_either_order(cpu, ends):
    nd.random.seed(3)
    expected = np.random.RandomState(np.random.PCG64(3)).uniform(*ends, (4, 3))
    np.testing.assert_array_equal(nd.random.uniform(*ends, (4, 3)).numpy(), expected)
    with pytest.raises(ValueError, match="MT19937"):
        nd.random.set_state(np.random.RandomState(0).get_state())


def test_without_float64_the_numbers_are_numpys_shortened():
    got = nd.random.default_rng(3, device=nd.Device("cpu", fp64=False)).random(1000)
    assert got.dtype == nd.float32
    np.testing.assert_array_equal(got.numpy(), np.floor(both(3)[1].random(1000) * 2**24) / 2**24)


@pytest.mark.parametrize("order", "CF")
def test_out_is_filled_as_numpy_fills_it(cpu, order):
    ours, theirs = both()
    expected = theirs.random(out=np.empty((3, 4), order=order))
    out = nd.asarray(np.empty((3, 4), order=order))
    assert ours.random(out=out) is out
    np.testing.assert_array_equal(out.numpy(), expected)


CONTINUOUS = [
    ("standard_normal", (), stats.norm()),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("exponential", (2,), stats.expon(0, 2)),
    ("gamma", (0.3, 2), stats.gamma(0.3, 0, 2)),
    ("gamma", (1, 1), stats.gamma(1)),
    ("gamma", (1e6, 1), stats.gamma(1e6)),
    ("beta", (0.5, 3), stats.beta(0.5, 3)),
]
COUNTS = [
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.05, 1, 7.3, 250, 3e5)),
    *(
        ("binomial", (n, p), stats.binom(n, p))
        for n, p in ((1, 0.5), (5, 0.02), (20, 0.9), (1000, 0.4), (10**6, 0.3), (10**15, 3e-15))
    ),
]


@pytest.mark.parametrize(("name", "args", "law"), CONTINUOUS)
def test_continuous_laws(law_device, name, args, law):
    drawn = getattr(nd.random.default_rng(1), name)(*args, size=COUNT + 1).numpy()
    assert stats.kstest(drawn.astype(float), law.cdf).pvalue > LEAST_P
    half = COUNT // 2  # Normal numbers are made in pairs.
    assert stats.spearmanr(drawn[:half] ** 2, drawn[half + 1 :] ** 2).pvalue > LEAST_P


@pytest.mark.parametrize("one_mean", [True, False], ids=["table", "rejection"])
@pytest.mark.parametrize(("name", "args", "law"), COUNTS)
def test_laws_of_counts(law_device, name, args, law, one_mean):
    last = args[-1] if one_mean else nd.full(COUNT, float(args[-1]))
    drawn = getattr(nd.random.default_rng(2), name)(*args[:-1], last, size=COUNT).numpy()
    assert drawn.dtype == np.int64
    assert law.support()[0] <= drawn.min() and drawn.max() <= law.support()[1]
    ends = np.unique(law.ppf(np.linspace(0.0005, 0.9995, 200)))
    ends = ends[law.sf(ends) > 1e-4]
    expected = np.diff([0, *law.cdf(ends), 1]) * COUNT
    found = np.bincount(np.searchsorted(ends, drawn), minlength=len(expected))
    assert stats.chisquare(found, expected).pvalue > LEAST_P


def test_the_edges_of_the_parameters(law_device):
    rng = nd.random.default_rng(0)
    assert rng.poisson([0.0, 0.0]).tolist() == [0, 0] and rng.poisson(0) == 0
    assert rng.binomial([0, 9, 9], [0.5, 0, 1]).tolist() == [0, 0, 9] and rng.binomial(0, 0.5) == 0
    assert rng.gamma(0, size=2).tolist() == [0, 0] and nd.isnan(rng.gamma(np.nan))
    tiny = rng.beta(1e-4, 1e-4, 4000).numpy()
    assert ((tiny >= 0) & (tiny <= 1)).all() and 0.45 < tiny.mean() < 0.55
    for name in ("normal", "exponential", "poisson"):
        assert getattr(rng, name)(size=(2, 0)).shape == (2, 0)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (-3, 4, "i1"),
        (0, 2, "?"),
        (5, 2**40 + 5, "i8"),
        (0, 3 * 2**62, "u8"),
        (-(2**63), 2**63, "i8"),
    ],
)
def test_integers_are_even(device, low, high, dtype):
    drawn = nd.random.default_rng(3).integers(low, high, COUNT, dtype)
    assert drawn.dtype == dtype
    bins = min(high - low, 12)
    found = np.bincount([(x - low) * bins // (high - low) for x in drawn.tolist()])
    assert len(found) == bins and stats.chisquare(found).pvalue > LEAST_P


def test_integers_between_arrays(device):
    drawn = nd.random.default_rng(3).integers([-5, 10], [-3, 10], (500, 2), "i2", endpoint=True)
    assert [set(column) for column in drawn.T.tolist()] == [{-5, -4, -3}, {10}]


def test_choice_and_permutation_are_even(cpu):
    rng, p = nd.random.default_rng(4), np.array([0.1, 0, 0.6, 0.3])
    found = np.bincount(rng.choice(4, COUNT, p=p).numpy())
    assert found[1] == 0 and stats.chisquare(found[p > 0], p[p > 0] * COUNT).pvalue > LEAST_P
    pairs = np.array([rng.choice(4, 2, False, p).tolist() for _ in range(1500)])
    law = np.outer(p / (1 - p), p) * (1 - np.eye(4))
    found = np.bincount(pairs @ [4, 1], minlength=16).reshape(4, 4)
    assert stats.chisquare(found[law > 0], law[law > 0] * 1500).pvalue > LEAST_P
    _, found = np.unique(
        [rng.permutation(3).tolist() for _ in range(1200)], axis=0, return_counts=True
    )
    assert len(found) == 6 and stats.chisquare(found).pvalue > LEAST_P


def test_choosing_from_arrays(law_device):
    rng, a = nd.random.default_rng(5), nd.arange(60).reshape(3, 20)
    few = rng.choice(10**15, 1000, replace=False).numpy()
    assert len(set(few)) == 1000 and stats.kstest(few / 1e15, "uniform").pvalue > LEAST_P
    assert len(set(rng.choice(800, 100, replace=False).tolist())) == 100
    assert rng.choice(a, (2, 5), axis=1).shape == (3, 2, 5) and rng.choice(a).shape == (20,)
    rng.shuffle(a, axis=1)
    assert sorted(a[0].tolist()) == list(range(20)) != a[0].tolist()
    assert (a[2] - a[0] == 40).all()
    assert rng.choice(["x", "y"]) in ("x", "y")


def test_devices_agree(opencl):
    for name, args in [("normal", ()), ("gamma", (0.5,)), ("poisson", (1e5,)), ("integers", (9,))]:
        here, there = (
            getattr(nd.random.default_rng(6, device=device), name)(*args, size=2000).numpy()
            for device in (nd.Device("cpu", fp64=opencl.fp64), opencl)
        )
        tolerance = 1e-12 if opencl.fp64 else 1e-4
        # In float32, rounding now and then decides whether a proposal is accepted.
        assert np.isclose(here, there, tolerance, tolerance).mean() >= (1 if opencl.fp64 else 0.99)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("random", (-1,)),
        ("random", (2.0,)),
        ("random", (2, "i4")),
        ("uniform", (0, np.inf)),
        ("normal", (0, -1)),
        ("normal", ([0, 1], 1, 3)),
        ("normal", (1j,)),
        ("exponential", ([1, -1],)),
        ("gamma", (-1,)),
        ("beta", (0, 1)),
        ("poisson", (np.nan,)),
        ("poisson", (1e19,)),
        ("binomial", (-1, 0.5)),
        ("binomial", (3, 1.5)),
        ("binomial", (np.array([1.5]), 0.5)),
        ("integers", (3, 3)),
        ("integers", (0, 257, 1, "u1")),
        ("integers", ([0, -1], 5, None, "u1")),
        ("integers", (0, 2, 1, "f4")),
        ("choice", (0, 1)),
        ("choice", (2.5,)),
        ("choice", (3, 4, False)),
        ("choice", (2, 1, True, [0.5, 0.6])),
        ("choice", (2, 1, True, [1.5, -0.5])),
        ("choice", (3, 1, True, [0.5, 0.5])),
        ("choice", (2, 2, False, [1.0, 0.0])),
        ("permutation", ([1, 2], 1)),
    ],
)
def test_bad_arguments_raise_as_in_numpy_and_draw_nothing(cpu, no_leaks, name, args):
    ours, theirs = both()
    before = ours.bit_generator.state
    with pytest.raises((TypeError, ValueError, OverflowError)) as expected:
        getattr(theirs, name)(*args)
    with pytest.raises(expected.type):
        getattr(ours, name)(*args)
    assert ours.bit_generator.state == before


def test_a_seed_may_list_elements_of_an_array(cpu):
    rng = nd.random.default_rng([nd.arange(5)[3], 1])
    assert rng.random() == np.random.default_rng([3, 1]).random()


def test_a_generator_pickles_copies_and_spawns(device):
    rng = nd.random.default_rng(8)
    rng.random(3, "float32")
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng]
    assert len({tuple(twin.random(4, "float32").tolist()) for twin in twins}) == 1
    children = [twin.spawn(2)[1].random(2, "float32").tolist() for twin in (*twins, both(8)[1])]
    assert children == children[:1] * 4


def test_threads_share_a_stream_without_repeats(cpu):
    ours, theirs = both()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: ours.random(50_000).numpy(), range(16)))
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), np.sort(theirs.random(800_000)))


def test_draws_stay_on_the_device_and_the_rest_are_guarded(device, counted):
    rng = nd.random.default_rng(9)
    with nd.transfer_guard("raise"):
        nd.evaluate(rng.normal(1, 2, 100), rng.uniform(1, 2, 100), rng.integers(5, size=100))
        with pytest.raises(nd.TransferError, match="vonmises"):
            rng.vonmises(0, 1, 100)
    assert {name for name in dir(np.random.Generator) if name[0] != "_"} <= set(dir(rng))
    assert rng.multinomial(5, [0.5, 0.5], 3).device == device


@pytest.mark.parametrize("module", [_generator, _legacy])
def test_the_docstrings_examples(cpu, module):
    runner = doctest.DocTestRunner()
    for owner in (module, *([nd.random.Generator] if module is _generator else [])):
        for test in doctest.DocTestFinder().find(owner, module=module, globs={"nd": nd, "np": np}):
            runner.run(test)
    assert runner.tries and not runner.failures
