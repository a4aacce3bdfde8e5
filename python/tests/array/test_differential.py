"""Random programs give NumPy's results on every device, with fusion on and off.

NDBRIDGE_FUZZ_SECONDS sets how long the stress run lasts on each device, and NDBRIDGE_FUZZ_SEED
its first seed.
"""

import itertools
import os
import random
import time

import pytest
from matching import held_by
from programs import FUNCTIONS, Palette, Program

from ndbridge._runtime.core import runtime

#: A square of this extent is large enough to fuse at once on OpenCL, and to run on several cores.
LARGE = 260


def random_palette(seed, device):
    rng, names = random.Random(seed), [dtype.name for dtype in held_by(device)]
    large = rng.random() < (0.04 if device.id == "cpu" else 0.5)
    return Palette(
        extent=LARGE if large else rng.choice([1, 2, 3, 4, 6, 17, 40]),
        statements=rng.choice([15, 40, 80]),
        dtypes=rng.sample(names, rng.choice([1, 2, 4])),
        functions=[*rng.sample(sorted(FUNCTIONS), 6), "add", "multiply", "subtract"],
        exports=device.id == "cpu" and rng.random() < 0.5,
    )


def check_program(seed, palette, device):
    program = Program(seed, palette, held_by(device))
    for fusion in (True, False):
        runtime.set_fusion(fusion)
        try:
            program.run()
        except BaseException as error:
            error.add_note(f"seed {seed}, fusion {fusion}, {palette}")
            raise
        finally:
            runtime.set_fusion(True)


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_programs_on_cpu(cpu, no_leaks, first):
    for seed in range(first, first + 50):
        check_program(seed, random_palette(seed, cpu), cpu)


def test_a_program_on_opencl(opencl, no_leaks):
    check_program(1, Palette(LARGE, 16, ["float32"], ["add", "multiply"], exports=False), opencl)


@pytest.mark.stress
def test_programs_at_length(device, no_leaks):
    end = time.monotonic() + float(os.environ.get("NDBRIDGE_FUZZ_SECONDS", "60"))
    first = int(os.environ.get("NDBRIDGE_FUZZ_SEED", "1000"))
    for seed in itertools.count(first):
        check_program(seed, random_palette(seed, device), device)
        if time.monotonic() > end:
            break
    print(f"{seed - first + 1} programs on {device.name}")
