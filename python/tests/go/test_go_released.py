"""What was built or pickled with a release goes on working."""

import hashlib
import json
import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from go_support import SAMPLE, ZOO, needs_go
from samples import GOLDEN

import ndbridge as nd

# A function, as 0.1.0 pickled it: the digest, the library, the source, and the name.
FUNCTION_V1 = (
    "c__builtin__\ngetattr\n(cndbridge.go._library\n_reopen_v1\n(V{}\nV{}\nV{}\ntRV{}\ntR."
)


def unpickle_v1(*fields):
    return pickle.loads(FUNCTION_V1.format(*fields).encode())


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    compiler = shutil.which(os.environ.get("CC", "cc")) or pytest.skip("no C compiler")
    path, source = tmp_path_factory.mktemp("abi1") / "old.so", SAMPLE.with_name("abi1")
    subprocess.run([compiler, "-shared", "-fPIC", "-o", path, source / "library.c"], check=True)
    return path


@pytest.fixture
def old(library):
    return nd.go.load(library)


def test_abi_1_carries_slices(old, cpu, no_leaks):
    for x in (np.arange(3.0), nd.arange(4.0)[1:] - 1):
        assert old.Scale(x, k=2).tolist() == x.tolist() == [0, 2, 4]
    assert old.Scale(None, 2) is None
    assert (old.__doc__, old.Scale.__doc__[-13:]) == ("Package old is old.\n", "Scale scales.")


def test_abi_1_carries_scalars_and_arrays(old, device, no_leaks):
    scalars = True, 2**64 - 1, 1 - 2j, "é"
    *same, x = old.Echo(*scalars, nd.arange(4, dtype="i4")[::-2])
    assert (tuple(same), x.tolist(), x.device) == (scalars, [3, 1], device)
    with pytest.raises(TypeError, match=r"argument x .*None .*rebuild"):
        old.Echo(*scalars, None)


def test_abi_1_reads_devices(old):
    for position, device in enumerate(nd.devices()):
        with nd.default_device(device):
            number, listing = old.Devices()
        assert number == 2 * position
    for listed, device in zip(json.loads(listing) or (), nd.devices()[1:], strict=True):
        facts = [listed[key] for key in ("Name", "OpenCL", "GPU", "FP64", "MemoryBytes")]
        assert facts == [device.name, True, device.is_gpu, device.fp64, device.memory_bytes]
        assert {"Platform", "UUID", "Driver", "SharesMemory", "MaxAlloc"} <= set(listed)


def test_abi_1_fails(old):
    for status, error in ((1, nd.go.GoError), (2, nd.go.GoError), (3, OverflowError)):
        with pytest.raises(error, match=r"^it failed$"):
            old.Fail(status)
    with pytest.raises(TypeError, match="it is generic"):
        old.Generic(1)


def test_a_pickle_of_a_prebuilt_function_opens(library, tmp_path):
    image = library.read_bytes() + b"another"
    (path := tmp_path / "old.so").write_bytes(image)
    scale = unpickle_v1(hashlib.sha256(image).hexdigest(), path, path, "Scale")
    assert scale(np.ones(1), 2).tolist() == [2]
    assert pickle.loads(pickle.dumps(scale)) is scale
    with pytest.raises(nd.go.GoError, match="has changed"):
        unpickle_v1("0" * 64, path, path, "Scale")


def test_a_pickle_of_a_cached_function_opens(library):
    assert unpickle_v1("1" * 64, library, "/gone/old.go", "Scale")(np.ones(1), 2).tolist() == [2]


@needs_go
def test_a_pickle_whose_library_is_gone_opens_from_source(tmp_path):
    with pytest.warns(UserWarning, match="used as it is now"):
        total = unpickle_v1("2" * 64, tmp_path / "gone.so", SAMPLE, "Sum")
    assert total is nd.go.load(SAMPLE).Sum


@needs_go
def test_objects_open_under_an_import_name(run_python, tmp_path):
    """The golden file is what ``stored`` gave when its formats were new."""
    build = [sys.executable, "-m", "ndbridge", "build", ZOO, "-o", tmp_path / "libzoo.so"]
    subprocess.run(build, check=True)
    (tmp_path / "zoo.py").write_text(
        "from ndbridge.go._library import _install_v1\n"
        f"_install_v1({str(tmp_path / 'libzoo.so')!r}, [__name__])\n"
    )
    program = """
        import pickle, sys
        sys.path.insert(0, sys.argv[1])

        def stored():
            import zoo
            try:
                zoo.Parse()
            except zoo.ParseError as error:
                things = zoo.NewEverything(), zoo.Green, zoo.Box, zoo.Grow, error
            return pickle.dumps(things, protocol=4)

        with open(sys.argv[2], "rb") as golden:
            for make in (golden.read, stored):
                everything, *members, error = pickle.loads(data := make())
                import zoo
                assert zoo.Equal(everything, zoo.NewEverything())
                assert members == [zoo.Green, zoo.Box, zoo.Grow]
                assert isinstance(error, zoo.ErrMissing) and error.Line == 3
                assert sys.argv[1].encode() not in data
    """
    run_python(program, tmp_path, GOLDEN / "go-objects-v1.pickle", PATH="")
