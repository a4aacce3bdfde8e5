"""Running out of memory is a MemoryError that harms nothing, and freeing some cures it."""

import pickle
import resource

import numpy as np
import pytest
import workload
from isolation import finish, isolated, process_bytes, start

import ndbridge as nd

BLOCK = 2**29


def cap_host_memory(blocks):
    """Caps the address space, leaving half a block more for Go's own heap and threads."""
    workload.check_all()  # The driver's compiler and the threads come first.
    cap = process_bytes("VmSize") + blocks * BLOCK + BLOCK // 2
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.getrlimit(resource.RLIMIT_AS)[1]))


def allocate(size=BLOCK, **options):
    """Returns an array that has its memory, of which one page is touched."""
    a = nd.empty(size // 8, dtype=nd.int64, **options)
    a[:1] = 7
    nd.evaluate(a)
    return a


@isolated
@pytest.mark.not_on_llvmpipe("gives out more memory than it says that it has")
def test_device_memory_exhausted_and_freed(device):
    kept = nd.asarray([1, 2])
    pending = kept + kept
    allocate(64)
    if not device.is_gpu:
        cap_host_memory(blocks=3)
    before, held = nd.stats().live_bytes, []
    with pytest.raises(MemoryError, match="bytes"):
        for _ in range(device.memory_bytes // BLOCK + 4):
            held.append(allocate())
    assert held
    assert nd.stats().live_bytes == before + len(held) * BLOCK
    assert all(a[:1].tolist() == [7] for a in held)
    assert (kept.tolist(), pending.tolist()) == ([1, 2], [2, 4])

    # Blocks of another size fit only if the pool gives back those that it has cached.
    count = len(held)
    held.clear()
    held.extend(allocate(BLOCK * 3 // 4) for _ in range(count))
    held.clear()
    workload.check_all()


@isolated
def test_a_result_that_does_not_fit_can_be_had_later():
    row = nd.asarray(np.arange(2**13))
    cap_host_memory(blocks=1)
    held = allocate()
    table = row[:, None] + row
    with pytest.raises(MemoryError):
        nd.evaluate(table)
    del held
    nd.evaluate(table)
    assert table[-1, -1].item() == 2 * (2**13 - 1)


def need_host_memory_in_every_way(device):
    a, h = allocate(), np.empty(BLOCK, np.uint8)
    cap_host_memory(blocks=0)
    before = nd.stats().live_bytes
    for need in [
        a.numpy,
        a.tolist,
        lambda: pickle.dumps(a),
        lambda: nd.asarray(h),
        lambda: nd.evaluate(a.copy()),
        lambda: nd.evaluate(a + a),
        lambda: nd.evaluate(nd.sort(a)),
        lambda: nd.evaluate(nd.concat([a, a])),
        lambda: allocate(memory_kind="host"),
        lambda: allocate(memory_kind="shared"),
    ]:
        with pytest.raises(MemoryError):
            need()
    assert (a[:1].tolist(), nd.stats().live_bytes) == ([7], before)
    workload.check_all()


def test_host_memory_capped(device):
    if device.is_gpu:
        pytest.skip("a GPU's driver takes address space as it pleases")
    finish(start(need_host_memory_in_every_way, device=device))


def test_an_array_over_the_devices_limit(device, no_leaks):
    with pytest.raises(MemoryError, match="limit"):
        allocate(2**50)
