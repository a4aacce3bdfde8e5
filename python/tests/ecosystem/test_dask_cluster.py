"""Device chunks on a real cluster of worker processes."""

import contextlib
import os
import signal
import time

import numpy as np
import pytest
from isolation import STRESS
from matching import assert_same

import ndbridge as nd

distributed = pytest.importorskip("distributed")

import dask  # noqa: E402
import dask.array as da  # noqa: E402
from dask_cases import ESSENTIAL, HOST, assert_matches, chunked, on_host  # noqa: E402
from distributed.protocol import deserialize, serialize  # noqa: E402

pytestmark = pytest.mark.usefixtures("cpu")


@contextlib.contextmanager
def start_cluster(folder, count, device="cpu", memory_limit=None):
    """Start workers that are told nothing of ndbridge but their device."""
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        # Or one test's restart sets a timer, which gives up a worker that a later test kills.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # for its health checks
            memory_limit=memory_limit,
            local_directory=folder,
            env={"NDBRIDGE_DEVICE": device},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # The scheduler runs in a thread of this process, and unpickles the arrays within graphs.
    nd.set_default_device("cpu")
    with start_cluster(tmp_path_factory.mktemp("dask"), 2) as client:
        yield client
    nd.set_default_device(None)


@pytest.fixture
def workers(client):
    client.wait_for_workers(2, timeout=120)
    return sorted(client.nthreads())


def run_on(client, worker, function, *args):
    return client.submit(function, *args, workers=[worker], pure=False)


def blocks_of(client, array):
    return distributed.futures_of(client.persist(array))


def test_a_fresh_worker_needs_no_set_up(client, workers):
    client.restart_workers(workers[:1], timeout=120)
    (fresh,) = set(client.nthreads()) - set(workers)
    chunk = client.scatter(nd.zeros(1 << 18, dtype="f4"), workers=[fresh], hash=False)
    assert client.nbytes(summary=False)[chunk.key] == 1 << 20
    assert run_on(client, fresh, type, chunk).result() is nd.Array


@pytest.mark.parametrize("name", ESSENTIAL)
def test_chunks_stay_on_the_device(client, name):
    lazy = ESSENTIAL[name](chunked(nd.asarray(HOST)))
    assert set(client.gather(client.map(type, blocks_of(client, lazy)))) == {nd.Array}
    result = lazy.compute(scheduler=client)
    assert type(result) is nd.Array
    assert_matches(result, on_host(ESSENTIAL[name]))


@pytest.mark.parametrize("depth", [1, 20_000], ids=["small shards", "large shards"])
def test_rechunking_from_peer_to_peer(client, depth):
    """Dask chooses this method itself for a large rechunk on a cluster."""
    numbers = da.arange(16 * depth, dtype="i4", chunks=4 * depth).map_blocks(nd.asarray)
    lazy = numbers.reshape(4, 4, depth).rechunk((4, 1, depth), method="p2p")
    assert any(name.startswith("rechunk-p2p") for name in lazy.dask.layers)
    blocks = blocks_of(client, lazy)
    assert set(client.gather(client.map(type, blocks))) == {nd.Array}
    expected = np.arange(16 * depth, dtype="i4").reshape(4, 4, depth)
    assert_same(lazy.compute(scheduler=client), expected)


def test_workers_assign_through_an_index_of_device_chunks(client):
    d = da.from_array(nd.arange(4), chunks=2)
    d[da.from_array(nd.asarray([0, 3]))] = -1
    assert d.compute(scheduler=client).tolist() == [-1, 1, 2, -1]


def test_the_backend_creates_on_the_workers(client):
    with dask.config.set({"array.backend": "ndbridge"}):
        lazy = da.ones((6, 4), chunks=2) * da.arange(4, chunks=2)
    assert_same(lazy.mean(axis=0).compute(scheduler=client), np.arange(4.0))


@pytest.mark.parametrize("shape", [(0,), (3, 0), ()])
def test_chunks_with_no_axes_or_no_elements_travel(client, workers, shape):
    host = np.ones(shape, "f4")
    chunk = client.scatter([nd.asarray(host)], workers=workers[:1], hash=False)[0]
    assert_same(run_on(client, workers[1], np.negative, chunk).result(), -host)


def test_empty_chunks_among_others(client):
    x = da.from_array(nd.asarray(HOST), chunks=((0, 7, 0, 5), (8, 0)))
    assert_same((x + 1).sum(axis=0).compute(scheduler=client), (HOST + 1).sum(axis=0))
    assert_same(x.rechunk((4, 4)).compute(scheduler=client), HOST)


def test_data_travels_as_a_frame_of_its_own(device, counted):
    a = nd.asarray(HOST)
    counted()
    header, (envelope, data) = serialize(a)
    assert len(envelope) < 500 and bytes(data) == HOST.tobytes()
    arrived = deserialize(header, [envelope, data])
    change = counted()
    assert (change.downloads, change.uploads) == (1, 1)
    assert_same(arrived, HOST)


def test_a_chunk_of_100_mb_moves_between_workers(client, workers):
    count = 25_000_000
    chunk = run_on(client, workers[0], lambda: nd.arange(count, dtype="i4"))

    def is_intact(a):
        return type(a) is nd.Array and np.array_equal(a.numpy(), np.arange(count, dtype="i4"))

    assert run_on(client, workers[1], is_intact, chunk).result()
    assert client.nbytes(summary=False)[chunk.key] == 4 * count


def test_each_worker_uses_its_own_default_device(client, workers, opencl):
    first, second = workers
    client.run(nd.set_default_device, opencl.id, workers=[second])
    try:
        made = [run_on(client, worker, nd.asarray, HOST) for worker in workers]
        for worker, device in {first: "cpu", second: opencl.id}.items():
            total = run_on(client, worker, np.add, *made)
            assert run_on(client, worker, lambda a: a.device.id, total).result() == device
            assert_same(total.result(), HOST + HOST)
        doubled = chunked(nd.asarray(HOST)) * 2
        assert_same(doubled.rechunk(4).compute(scheduler=client), HOST * 2)
    finally:
        client.run(nd.set_default_device, None, workers=[second])


def test_chunks_spill_under_a_memory_limit_and_come_back(device, tmp_path):
    if device.id != "cpu" and not STRESS:
        pytest.skip("it writes over a gigabyte: use make stress")
    limit = (1000 if device.id != "cpu" else 500) * 10**6  # a driver takes its share
    # The sizes vary, so that a freed block seldom suits the next chunk.
    sizes = np.linspace(5e6, 11e6, limit // 22_000_000, dtype=int).tolist()
    assert 4 * sum(sizes) > 1.3 * limit

    def make(size):
        return nd.arange(size, dtype="i4")

    def describe(chunk):
        return chunk.device.id, chunk.size, int(chunk[-1])

    with start_cluster(tmp_path, 1, device.id, limit) as client, client.as_current():
        (worker,) = client.nthreads()
        chunks = [client.submit(make, size) for size in sizes]
        distributed.wait(chunks, timeout=120)
        spilled = client.run(lambda dask_worker: dask_worker.data.spilled_total.memory)[worker]
        assert spilled > 4 * sum(sizes) - limit
        described = [client.submit(describe, chunk) for chunk in chunks]
        distributed.wait(described, timeout=120)
        assert client.gather(described) == [(device.id, size, size - 1) for size in sizes]
        assert list(client.nthreads()) == [worker]  # it was never restarted


def test_work_survives_a_killed_worker(client, workers, tmp_path):
    release = tmp_path / "release"

    def double_when_released(block):
        (tmp_path / str(os.getpid())).touch()
        while not release.exists():
            time.sleep(0.02)
        return block * 2

    x = client.persist(chunked(nd.asarray(HOST)) + 1)
    total = client.compute(x.map_blocks(double_when_released, meta=x._meta).sum(axis=0))
    try:
        deadline = time.monotonic() + 120
        while not (busy := [int(path.name) for path in tmp_path.iterdir()]):
            assert time.monotonic() < deadline, "no task started"
            time.sleep(0.02)
        assert busy[0] in client.run(os.getpid).values()
        os.kill(busy[0], signal.SIGKILL)
    finally:
        release.touch()
    assert_same(total.result(timeout=120), ((HOST + 1) * 2).sum(axis=0))
    assert set(workers) - set(client.nthreads())
    client.wait_for_workers(2, timeout=120)
