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
