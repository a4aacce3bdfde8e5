"""Naming, choosing and pickling devices."""

import asyncio
import copy
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import FUZZ_ROUNDS, assert_same, mutated, round_trip, sample

import ndbridge as nd
from ndbridge._runtime import device as _device

CPU, SINGLE = nd.Device("cpu"), nd.Device("cpu", fp64=False)


@pytest.fixture
def no_opencl(tmp_path):
    """Settings that hide every OpenCL driver."""
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": tmp_path / "vendors", "OCL_ICD_FILENAMES": "", "NDBRIDGE_DEVICE": ""}


def test_the_cpu_comes_first():
    ids = [device.id for device in nd.devices()]
    assert ids == ["cpu", *(f"opencl:{index}" for index in range(len(ids) - 1))]


def test_each_device_has_one_object_that_cannot_change(device):
    assert (
        nd.Device(device.id) is nd.Device(device) is nd.ones(1, device=device.id).device is device
    )
    assert copy.copy(device) is copy.deepcopy(device) is eval(repr(device), vars(nd)) is device
    with pytest.raises(AttributeError):
        device.fp64 = False
    with pytest.raises(AttributeError):
        del device.name


def test_gpu_is_chosen_by_type():
    gpus = [device for device in nd.devices() if device.is_gpu]
    if gpus:
        assert nd.Device("gpu") in gpus  # Which of several is tested in Go.
    else:
        with pytest.raises(ValueError, match='no device "gpu"'):
            nd.Device("gpu")


@pytest.mark.parametrize("name", ["", "CPU", "cpu\0", "cuda:99", "opencl:-1", "opencl:99", "%s"])
def test_a_missing_device_lists_those_present(name):
    with pytest.raises(ValueError, match="no device") as caught:
        nd.Device(name)
    assert all(f"{device.id} ({device.name})" in str(caught.value) for device in nd.devices())


@pytest.mark.parametrize("value", [0, None, b"cpu"])
def test_a_device_is_named_by_text(value):
    with pytest.raises(TypeError, match="a device is"):
        nd.Device(value)


def test_fuzzed_names_are_never_taken_for_another():
    rng, known = random.Random(1), {"gpu", "opencl", *(device.id for device in nd.devices())}
    for _ in range(FUZZ_ROUNDS):
        name = mutated(rng, rng.choice(sorted(known)).encode()).decode(errors="surrogateescape")
        if name not in known:
            with pytest.raises(ValueError):
                nd.Device(name)


def test_devices_pickle_by_identity(device):
    if sum((d.name, d.uuid) == (device.name, device.uuid) for d in nd.devices()) > 1:
        pytest.skip("the device has a twin")
    for variant in (device, nd.Device(device, fp64=False)):
        assert round_trip(variant) is variant
    assert device.__reduce__()[1][:3] == (device.platform, device.name, device.uuid)


def test_a_pickled_device_must_match_exactly_one(opencl, monkeypatch):
    rebuild, identity = opencl.__reduce__()
    for present, cause in (([CPU], "no device"), ([CPU, opencl, opencl], "several devices")):
        monkeypatch.setattr(_device, "devices", lambda api, present=present: present)
        with pytest.raises(ValueError, match=f"matches {cause} here; present: cpu"):
            rebuild(*identity)


def test_without_fp64_defaults_are_single(device):
    single = nd.Device(device, fp64=False)
    assert (single is not device) == device.fp64
    with nd.default_device(single):
        made = [
            nd.asarray(0.5),
            nd.asarray([[1, 0.5]]),
            nd.asarray([]),
            nd.zeros(1),
            nd.arange(2.0),
        ]
        made += [nd.full(1, 0.5), nd.arange(5) / 2]
        assert {(a.dtype, a.device) for a in made} == {(nd.float32, single)}
        assert made[-1].tolist() == [0, 0.5, 1, 1.5, 2]
        assert nd.asarray([1j]).dtype == nd.complex64


@pytest.mark.parametrize(
    "make",
    [
        lambda: nd.asarray(np.ones(2)),
        lambda: nd.asarray(np.empty(0)),
        lambda: nd.asarray(np.float64(1)),
        lambda: nd.asarray([1.0, np.float64(1)]),
        lambda: nd.asarray([1], "f8"),
        lambda: nd.zeros(1, float),
        lambda: nd.ones(1).astype("f8"),
        lambda: nd.ones(1, device="cpu").to_device(nd.get_default_device()),
        lambda: nd.from_dlpack(np.ones(2), device=nd.get_default_device()),
    ],
)
def test_without_fp64_doubles_are_refused_not_narrowed(device, make):
    with (
        nd.default_device(nd.Device(device, fp64=False)),
        pytest.raises(ValueError, match="float64"),
    ):
        make()


def test_arrays_move_only_when_asked(device):
    a = nd.asarray(sample((2, 3))).T
    moved = a.to_device(SINGLE)
    assert a.to_device(device) is a
    assert (moved.device, moved.strides) == (SINGLE, a.strides)
    assert_same(moved.to_device(device), sample((2, 3)).T)
    with pytest.raises(ValueError, match="device"):
        a + moved


def test_default_device_nests_and_survives_errors(cpu):
    with pytest.raises(LookupError), nd.default_device(SINGLE):
        assert nd.ones(1).device is SINGLE
        raise LookupError
    assert nd.get_default_device() is cpu


def test_each_thread_has_its_own_block():
    together = threading.Barrier(2, timeout=60)

    def work(device):
        with nd.default_device(device):
            together.wait()
            made = nd.ones(1).device
            together.wait()
        return made

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [CPU, SINGLE])) == [CPU, SINGLE]


def test_each_task_has_its_own_block():
    async def work(device):
        with nd.default_device(device):
            await asyncio.sleep(0)
            return nd.ones(1).device

    async def both():
        return await asyncio.gather(work(CPU), work(SINGLE))

    assert asyncio.run(both()) == [CPU, SINGLE]


def test_set_default_device_reaches_every_thread_but_yields_to_a_block(monkeypatch):
    monkeypatch.setattr(_device._Process, "default", None)
    nd.set_default_device(SINGLE)
    with nd.default_device(CPU), ThreadPoolExecutor(1) as pool:
        assert nd.get_default_device() is CPU
        assert pool.submit(nd.get_default_device).result() is SINGLE


def test_the_setting_is_read_when_the_default_is_first_needed(device, monkeypatch):
    monkeypatch.setattr(_device._Process, "default", None)

    def chosen(setting):
        monkeypatch.setenv("NDBRIDGE_DEVICE", setting)
        nd.set_default_device(None)
        with ThreadPoolExecutor(1) as pool:  # outside the fixture's block
            return pool.submit(nd.get_default_device).result()

    assert chosen(device.id) is device
    assert chosen("") is (nd.Device("gpu") if any(d.is_gpu for d in nd.devices()) else CPU)
    with pytest.raises(ValueError, match=r"NDBRIDGE_DEVICE.*opencl:99.*present: cpu"):
        chosen("opencl:99")


def test_without_opencl_there_is_the_cpu(run_python, no_opencl):
    program = """
        import ndbridge as nd
        print(nd.devices(), nd.arange(3).device)
        try:
            nd.Device("opencl:0")
        except ValueError as error:
            print(error)
    """
    listing, error = run_python(program, **no_opencl).stdout.splitlines()
    assert listing == "[Device('cpu')] cpu"
    assert "present: cpu" in error
    assert "OpenCL" in error


def test_an_opencl_pickle_loads_without_opencl(opencl, run_python, no_opencl):
    program = """
        import pickle, sys
        a = pickle.loads(bytes.fromhex(sys.argv[1]))
        print(a.device, a.memory_kind, a.tolist())
    """
    pickled = pickle.dumps(nd.asarray([1, 2], memory_kind="shared"))
    assert run_python(program, pickled.hex(), **no_opencl).stdout == "cpu shared [1, 2]\n"


def test_import_starts_nothing_and_the_cpu_needs_no_opencl(run_python):
    program = """
        def loaded():
            with open("/proc/self/maps") as maps:
                text = maps.read()
            return "libndbridge" in text, "libOpenCL" in text

        import pickle, ndbridge as nd
        from ndbridge import *
        assert loaded() == (False, False)
        pickle.loads(pickle.dumps([nd.ones(2) + 1, nd.Device("cpu")]))
        assert loaded() == (True, False)
    """
    run_python(program, NDBRIDGE_DEVICE="cpu")
