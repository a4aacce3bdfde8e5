"""The kernel cache on disk saves compiles, and no fault in it costs more than one."""

import pytest
from isolation import finish, start

import ndbridge as nd


def compute(opencl):
    assert (nd.asarray([1, 2]) + 1).tolist() == [2, 3]
    print(nd.stats().kernels_compiled)


def compiles(opencl, folder, processes=1, program=compute):
    """Returns how many kernels each of some simultaneous processes compiled."""
    settings = {"NDBRIDGE_CACHE_DIR": str(folder)}
    running = [start(program, settings, opencl=opencl) for _ in range(processes)]
    return [int(finish(process)) for process in running]


def sort_and_multiply(opencl):
    a = nd.asarray([[2.0, 1.0], [4.0, 3.0]], dtype=nd.float32)
    assert (nd.sort(a) @ a).sum().item() == 54
    print(nd.stats().kernels_compiled)


@pytest.mark.parametrize(
    "program", [compute, pytest.param(sort_and_multiply, marks=pytest.mark.stress)]
)
def test_a_second_process_compiles_nothing(opencl, tmp_path, program):
    assert compiles(opencl, tmp_path, program=program) != [0]
    assert compiles(opencl, tmp_path, program=program) == [0]


def test_processes_share_a_cache(opencl, tmp_path):
    assert max(compiles(opencl, tmp_path, processes=2)) == 1
    assert compiles(opencl, tmp_path) == [0]
    assert [path.suffix for path in (tmp_path / "kernels").iterdir()] == [".bin"]


def test_a_damaged_entry_is_compiled_again_and_mended(opencl, tmp_path):
    compiles(opencl, tmp_path)
    (entry,) = (tmp_path / "kernels").iterdir()
    sound = entry.read_bytes()
    middle = len(sound) // 2
    for damaged in (
        sound[:middle],
        sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :],
    ):
        entry.write_bytes(damaged)
        assert compiles(opencl, tmp_path) == [1]
    assert compiles(opencl, tmp_path) == [0]

    entry.unlink()
    entry.mkdir()
    assert compiles(opencl, tmp_path) == [1]


def test_a_cache_that_cannot_be_written(opencl, tmp_path):
    # Permissions would not stop root.
    (tmp_path / "file").touch()
    for _ in range(2):
        assert compiles(opencl, tmp_path / "file" / "cache") == [1]
