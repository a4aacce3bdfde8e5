"""The forms of einsum's arguments, and its cost."""

import numpy as np
import pytest
from numpy_calls import check_call

import ndbridge as nd


@pytest.mark.parametrize(
    "arguments",
    [
        "x, [0, 1], [1]",
        "x, [30, 2]",
        "sq, [..., 0, 0], t, [..., 0, 1], [1, ...]",
        "b'ij,j', x, v",
        "' i j , j -> i ', x, v",
        "'ij,j,kj->ik', x, v, y, optimize=['einsum_path', (1, 2), (0, 1)]",
        "'ij,j,kj->ik', x, v, y, optimize=['einsum_path', (0, 1, 2)]",
        "'ij,j,kj->ik', x, v, y, optimize=('greedy', 10)",
        "'ij,kj', x, y, order='F'",
        "'ij,ij->ij', x[:1], x[:, :1]",
        "'ij,ij', x[:1], x",
        "'ij,j', u, u[0]",
        "'ij,kj', m, m",
        "'ij,ij->i', half, half",
        "'ij->i', m",
        "'ij,ij->j', e, x[:1, :3]",
    ],
)
def test_like_numpy(arguments, cpu):
    assert check_call(f"np.einsum({arguments})", cpu) == (0, 0)


@pytest.mark.parametrize("optimize", [False, True, "optimal"])
def test_order_avoids_a_huge_intermediate(optimize, device):
    host = np.random.default_rng(0).integers(0, 2, (100_000, 4)).astype("f4")
    a = nd.asarray(host)
    got = np.einsum("ij,kj,kl->il", a, a, a, optimize=optimize)
    np.testing.assert_array_equal(got.numpy(), host @ (host.T @ host))


def test_a_given_path_is_followed(cpu):
    big, small = nd.full(1, 1e30, "f4"), nd.full(1, 1e-30, "f4")

    def product(*path):
        return float(np.einsum("i,i,i", big, big, small, optimize=["einsum_path", *path]))

    assert product((0, 1), (0, 1)) == np.inf
    assert product((1, 2), (0, 1)) == pytest.approx(1e30)
    with pytest.raises(ValueError, match="path"):
        product((0, 1))


@pytest.mark.parametrize("subscripts", ["ij,jk", "ij,kj,kl->li", "ij,jk,ki", "...j,jk,kk->k..."])
def test_large_products_on_cpu_move_nothing(subscripts, cpu, counted):
    host = np.random.default_rng(0).integers(-2, 3, (100, 100)).astype("f8")
    count = subscripts.count(",") + 1
    a = nd.asarray(host)
    counted()
    got = np.einsum(subscripts, *[a] * count)
    change = counted()
    assert (change.uploads, change.downloads, change.kernels_launched) == (0, 0, 0)
    np.testing.assert_array_equal(
        got.numpy(), np.einsum(subscripts, *[host] * count, optimize=True)
    )


def test_large_intermediate_runs_in_slices(cpu):
    host = np.random.default_rng(0).integers(0, 2, (70_000, 16)).astype("f4")
    a = nd.asarray(host)
    got = np.einsum("ij,ik,il->jkl", a, a, a)
    np.testing.assert_array_equal(got[3].numpy(), (host.T * host[:, 3]) @ host)
