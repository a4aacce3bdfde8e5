"""nd.profile, nd.synchronize, nd.empty_pool and the counters beside them."""

import copy
import json
import pickle
import sys
import threading
import uuid

import numpy as np
import pytest
from drivers import is_cuda

import ndbridge as nd


def here(offset=0):
    return f"{__file__}:{sys._getframe(1).f_lineno + offset}"


def rows(profile, kind):
    return [row for row in profile.rows if row.kind == kind]


def test_work_is_listed_by_the_line_that_ran_it(device):
    host = np.arange(50_000, dtype="f")
    before = nd.stats()
    with nd.profile() as p:
        a, uploaded = nd.asarray(host, device=device), here()
        pending = nd.sqrt(a) + 1
        result, downloaded = pending.numpy(), here()
        _, ordered = nd.sort(a), here()
    np.testing.assert_allclose(result, np.sqrt(host) + 1, rtol=1e-6)
    for kind, line in (("upload", uploaded), ("download", downloaded)):
        assert [row[:6] for row in rows(p, kind)] == [
            (line, kind, "float32", device.id, 1, 200_000)
        ]
    kernels = {(row.line, row.name) for row in rows(p, "kernel")}
    assert {(downloaded, "sqrt add"), (ordered, "sort")} <= kernels
    assert sum(row.calls for row in rows(p, "kernel")) == (nd.stats() - before).kernels_launched
    assert all(row.seconds > 0 for row in p.rows)
    assert [row.seconds for row in p.rows] == sorted((row.seconds for row in p.rows), reverse=True)
    assert downloaded.rpartition("/")[2] in str(p)


def test_a_fallback_is_listed(device):
    a = nd.ones(10, dtype=nd.float32, device=device)
    with nd.profile() as p:
        _, line = np.i0(a), here()
    assert [row[:6] for row in rows(p, "fallback")] == [
        (line, "fallback", "numpy.i0", "host", 1, 40)
    ]


def test_a_compile_is_listed(device):
    if device.id == "cpu":
        pytest.skip("cpu compiles nothing")
    header = "__global__ void k(int* a)" if is_cuda(device) else "__kernel void k(__global int* a)"
    kernel = nd.Kernel(f"{header} {{ a[0] = 7; }} // {uuid.uuid4()}", "k")
    a = nd.zeros(1, dtype=nd.int32, device=device)
    with nd.profile() as p:
        _, line = kernel(1, a), here()
    assert [(row.line, row.name, row.calls) for row in rows(p, "compile")] == [(line, "k", 1)]
    assert [row.calls for row in rows(p, "kernel")] == [1]
    assert int(a[0]) == 7


def test_the_trace_holds_each_event_in_order(cpu, tmp_path):
    a = nd.ones(8, device=cpu)
    with nd.profile() as p:
        for _ in range(3):
            a += 1
    p.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert [(span["name"], span["args"]["line"]) for span in spans] == [("add", here(-4))] * 3
    assert spans[0]["ts"] + spans[0]["dur"] <= spans[1]["ts"]
    named = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert named == {spans[0]["tid"]: "cpu: kernels"}


def test_profiles_nest_and_end_with_their_block(cpu):
    a = nd.ones(8, device=cpu)
    with nd.profile() as outer:
        with pytest.raises(IndexError), nd.profile() as inner:
            (a + 1)[8]
        thread = threading.Thread(target=lambda: a * 2)
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError, match="after its `with` block"):
            outer.save("unwritten")
    a - 1
    assert [row.name for row in inner.rows] == ["add"]
    assert sorted((row.name, row.line) for row in outer.rows) == [
        ("add", here(-9)),
        ("multiply", here(-9)),
    ]


def test_synchronize_runs_what_is_pending(device):
    a = nd.asarray(np.ones(50_000, "f"), device=device)
    doubled, unstored = a * 2, nd.zeros(1 << 20, dtype=nd.float32, device=device)
    nd.synchronize()
    before = nd.stats()
    assert doubled.numpy()[-1] == 2
    assert (nd.stats() - before).kernels_launched == 0
    del unstored
    assert (nd.stats() - before).live_bytes == 0


def test_the_peak_and_the_pool(device):
    nd.empty_pool()
    before = nd.stats(reset_peak=True)
    assert (before.peak_bytes, before.pooled_bytes) == (before.live_bytes, 0)
    nd.asarray(np.ones(1 << 20, "f"), device=device)
    change = nd.stats() - before
    assert (change.live_bytes, change.peak_bytes, change.pooled_bytes) == (0, 4 << 20, 4 << 20)
    nd.empty_pool()
    assert nd.stats().pooled_bytes == 0


def test_stats_stay_a_tuple_of_eight(cpu):
    nd.asarray([1.0], device=cpu)
    stats = nd.stats()
    assert len(stats) == 8
    assert stats.peak_bytes > 0
    for protocol in (0, 5):
        assert repr(pickle.loads(pickle.dumps(stats, protocol))) == repr(stats)
    assert repr(copy.copy(stats)) == repr(stats)
    with pytest.raises(TypeError):
        stats - 1
