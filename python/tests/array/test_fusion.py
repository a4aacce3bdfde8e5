"""What fusion saves, counted in launches, compiles and buffers."""

import numpy as np
import pytest
from matching import assert_same

import ndbridge as nd
from ndbridge._runtime.core import runtime

#: On OpenCL, a smaller expression fuses only from its HOT-th evaluation.
LARGE, HOT = 2**15, 32


def chain(a, b, c, offset=1):
    return nd.exp(-(a * a + b * b) / 2) * c + offset


def inputs(*shape):
    arrays = [nd.asarray(x) for x in np.random.default_rng(0).random((3, *shape), np.float32)]
    nd.evaluate(*arrays)
    return arrays


def test_the_chain_is_one_kernel_and_allocates_only_its_result(device, counted):
    a, b, c = inputs(LARGE)
    counted()
    result = chain(a, b, c)
    pending = counted()
    nd.evaluate(result)
    done = counted()
    assert (pending.kernels_launched, pending.live_buffers) == (0, 0)
    assert (done.kernels_launched, done.live_buffers, done.live_bytes) == (1, 1, a.nbytes)
    nd.evaluate(result)
    assert counted().kernels_launched == 0


def test_fusion_changes_no_bit(device, counted):
    a, b, c = inputs(LARGE)
    fused = chain(a, b, c).numpy()
    counted()
    runtime.set_fusion(False)
    try:
        assert_same(chain(a, b, c), fused)
    finally:
        runtime.set_fusion(True)
    assert counted().kernels_launched == 8


def test_a_new_scalar_or_shape_compiles_nothing(device, counted):
    nd.evaluate(chain(*inputs(LARGE)))
    for shape, offset in [((LARGE,), 2.5), ((LARGE + 13,), -1), ((300, 7, 41), 0)]:
        arrays = inputs(*shape)
        counted()
        nd.evaluate(chain(*arrays, offset))
        change = counted()
        assert (change.kernels_compiled, change.kernels_launched) == (0, 1)


def test_a_reduction_takes_in_its_operand(device, counted):
    a, b, _ = inputs(LARGE)
    counted()
    nd.evaluate(nd.sum(a))
    alone = counted().kernels_launched
    squares = (a - b) * (a - b)
    total = nd.sum(squares)
    nd.evaluate(total)
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (alone, 1)
    assert float(total) == pytest.approx(squares.numpy().sum(dtype=np.float64), rel=1e-6)


def test_an_in_place_update_is_one_kernel_with_no_buffer(device, counted):
    a, b, c = inputs(LARGE)
    counted()
    a += b * c
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (1, 0)


def test_casts_broadcasts_and_transposes_fuse(cpu, counted):
    a, b, _ = inputs(20, 20)
    counted()
    nd.evaluate(((a * 2).T + b[0]).astype(nd.int16) > 1)
    assert counted().kernels_launched == 1


def test_a_pending_value_is_stored_on_its_second_use(cpu, counted):
    shared = nd.exp(inputs(100)[0])
    launches = []
    for offset in range(3):
        counted()
        nd.evaluate(shared + offset)
        launches.append(counted().kernels_launched)
    assert launches == [1, 2, 1]


def test_a_value_that_is_never_read_is_never_computed(device, counted):
    a, b, c = inputs(LARGE)
    counted()
    chain(a, b, c)
    nd.evaluate(a)
    assert counted().kernels_launched == 0


def test_a_small_expression_fuses_on_opencl_once_it_is_hot(opencl, run_python):
    # A new process, in which no other test has made the expression hot.
    done = run_python(
        f"""
        import ndbridge as nd

        a = nd.asarray([1] * {LARGE - 1}, nd.float32)
        for _ in range({HOT + 2}):
            before = nd.stats().kernels_launched
            nd.evaluate(a * a + a)
            print(nd.stats().kernels_launched - before)
        """,
        NDBRIDGE_DEVICE=opencl.id,
    )
    assert done.stdout.split() == ["2"] * (HOT - 1) + ["1"] * 3


def softmax(xp, x):
    powers = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return powers / xp.sum(powers, axis=-1, keepdims=True)


def layer_norm(xp, x):
    spread = xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 1e-5)
    return (x - xp.mean(x, axis=-1, keepdims=True)) / spread * x[0] + x[1]


def second_differences(xp, x):
    slopes = (x[1:] - x[:-1]) * 2
    return slopes[1:] - slopes[:-1]


@pytest.mark.parametrize("function", [softmax, layer_norm, second_differences])
def test_whole_functions_are_one_kernel(device, counted, function):
    x = inputs(20, 9, 300)[0]
    counted()
    result = function(nd, x)
    nd.evaluate(result)
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (1, 1)
    np.testing.assert_allclose(result.numpy(), function(np, x.numpy()), rtol=1e-5, atol=1e-5)


def test_values_that_are_evaluated_together_share_a_kernel(device, counted):
    a, b, _ = inputs(LARGE)
    counted()
    product = a * b
    results = product + a, product > b
    nd.evaluate(*results)
    assert counted().kernels_launched == 1
    a, b = a.numpy(), b.numpy()
    assert_same(results[0], a * b + a)
    assert_same(results[1], a * b > b)


def test_reductions_of_one_array_share_a_pass(device, counted):
    a = inputs(LARGE)[0]
    counted()
    nd.evaluate(a.max())
    alone = counted().kernels_launched
    found = [float(total) for total in (a.min(), a.max(), (a * a).sum())]
    assert counted().kernels_launched == alone
    a = a.numpy().astype(np.float64)
    assert found == pytest.approx([a.min(), a.max(), (a * a).sum()], rel=1e-6)


@pytest.mark.parametrize(("axis", "passes"), [(-1, 1), (0, 2), (None, 2)])
def test_a_mean_comes_free_with_a_variance(device, counted, axis, passes):
    a = inputs(200, 300)[0]
    counted()
    nd.evaluate(a.sum(axis=axis))
    one_pass = counted().kernels_launched
    mean, variance = a.mean(axis=axis), a.var(axis=axis)
    nd.evaluate(mean, variance)
    assert counted().kernels_launched == passes * one_pass
    a = a.numpy().astype(np.float64)
    np.testing.assert_allclose(mean.numpy(), a.mean(axis=axis), rtol=1e-6)
    np.testing.assert_allclose(variance.numpy(), a.var(axis=axis), rtol=1e-6)


def test_a_result_is_written_straight_into_its_destination(device, counted):
    a, b, _ = inputs(LARGE, 2)
    expected = a.numpy()
    counted()
    a[:, 0] = a[:, 0] * 2 + a[:, 1]
    b[:, 1] = a.max(axis=1)
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (2, 0)
    expected[:, 0] = expected[:, 0] * 2 + expected[:, 1]
    assert_same(b[:, 1], expected.max(axis=1))


def test_zeros_are_not_stored_to_be_read(device, counted):
    a = inputs(LARGE)[0]
    counted()
    total = nd.zeros_like(a)
    assert counted().live_bytes == 0
    total += a * nd.full(a.shape, 2, a.dtype)
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (1, 1)
    assert_same(total, a.numpy() * 2)


def test_a_pending_reduction_lets_go_of_a_large_input(device, counted):
    a = nd.asarray(np.ones(100 * 2**20, np.uint8))
    greatest = a.max()
    del a
    assert counted().live_bytes < 2**20
    assert int(greatest) == 1


def test_checked_indices_are_not_checked_again(device, counted):
    host = np.random.default_rng(0).integers(-LARGE, LARGE, LARGE)
    a, b, _ = inputs(LARGE)
    indices = nd.asarray(host)
    nd.evaluate(a[indices])
    counted()
    result = a[indices] * b[indices[::-1]] + a[(indices * 3 + 1) % LARGE]
    nd.evaluate(result)
    change = counted()
    assert (change.kernels_launched, change.downloads) == (1, 0)
    x, y = a.numpy(), b.numpy()
    assert_same(result, x[host] * y[host[::-1]] + x[(host * 3 + 1) % LARGE])
    with pytest.raises(IndexError):
        a[:100][indices]
    indices[5:6] += 2 * LARGE
    with pytest.raises(IndexError, match=f"index {host[5] + 2 * LARGE} is out of bounds"):
        a[indices]
    assert_same(a[indices[6:]], x[host[6:]])


def test_a_write_of_one_element_is_seen_by_the_next_selection(device):
    a, indices, mask = nd.arange(200), nd.arange(200), nd.zeros(200, nd.bool)
    nd.evaluate(a[indices], a[mask])
    indices[5], mask[7] = 200, True
    assert a[mask].tolist() == [7]
    with pytest.raises(IndexError, match="index 200 is out of bounds"):
        a[indices]


def test_a_mask_is_counted_once_until_it_is_written(device, counted):
    a, b, _ = inputs(LARGE)
    x, y = a.numpy(), b.numpy()
    mask, chosen = a > b, x > y
    counted()
    a[mask] = a[mask] * b[mask]
    assert counted().downloads == 1
    x[chosen] *= y[chosen]
    assert_same(a[mask], x[chosen])
    assert_same(a[mask[::-1]], x[chosen[::-1]])
    assert_same(b[mask], y[chosen])
    mask[:100] = chosen[:100] = True
    assert_same(a[mask], x[chosen])


def test_an_element_takes_no_kernel_of_its_own(opencl, counted):
    a, m, _ = inputs(LARGE)
    counted()
    nd.evaluate(a * m[3])
    assert counted().kernels_launched == 1


def test_a_small_product_waits_and_writes_straight_to_its_destination(opencl, counted):
    host = np.arange(900, dtype=np.float32).reshape(30, 30) % 7
    m, out = nd.asarray(host), nd.asarray(host)
    counted()
    product = m[1] @ m[:, ::-1]
    assert counted().kernels_launched == 0
    out[:, 2] = product
    change = counted()
    assert (change.kernels_launched, change.live_buffers) == (1, 0)
    m[...], out[...] = 0, 0
    assert_same(product, host[1] @ host[:, ::-1])
