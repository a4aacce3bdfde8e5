"""256 MiB between a Go and a Python process, through files in /dev/shm and through a pipe.

Each time runs from the sender's own array to the receiver's sum of every element. In our own
column both sides keep one file mapped, as programs that exchange many arrays would.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report

_COUNT = 64 << 20


def _is_count(total: Any) -> None:
    assert total == _COUNT, "wrong result"


def _compare(report: Report, go: subprocess.Popen[bytes], kept: Path, fresh: Path) -> None:
    commands, answers = go.stdin, go.stdout
    assert commands is not None
    assert answers is not None

    def send(command: str) -> None:
        commands.write(command.encode() + b"\n")
        commands.flush()

    def ask(command: str) -> int:
        send(command)
        return int(answers.readline())

    def receive(command: str, path: Path, mmap_mode: Any) -> float:
        ask(command)
        return float(nd.load(path, "cpu", mmap_mode=mmap_mode).sum())

    def receive_by_pipe() -> float:
        send("pipe")
        total = float(nd.load(answers, "cpu").sum())
        answers.readline()
        return total

    ask("start")
    mapped = nd.load(kept, mmap_mode="r+")

    def receive_in_place() -> float:
        ask("write kept")
        return float(mapped.sum())

    inward = {
        OURS: receive_in_place,
        "mapping anew": lambda: receive("write kept", kept, "r"),
        "a new mapped file": lambda: receive("write fresh", fresh, "r"),
        "save and load": lambda: receive("save", fresh, None),
        "a pipe": receive_by_pipe,
    }
    report.compare("Go to Python", inward, _is_count)

    ones = nd.ones(_COUNT, dtype="f4", device="cpu")
    nd.evaluate(ones)
    mapped[...] = 0

    def send_mapped(command: str) -> int:
        mapped[...] = ones
        return ask(command)

    def send_saved() -> int:
        np.save(fresh, np.from_dlpack(ones))
        return ask("load")

    outward = {
        OURS: lambda: send_mapped("sum kept"),
        "mapping anew": lambda: send_mapped("map"),
        "save and load": send_saved,
    }
    report.compare("Python to Go", outward, _is_count)


def run(report: Report) -> None:
    report.section("256 MiB between a Go and a Python process")
    prebuilt = os.environ.get("NDBRIDGE_BENCH_PROGRAM")  # for a machine with no Go
    if not (prebuilt or shutil.which("go")) or shutil.disk_usage("/dev/shm").free < 4 * 4 * _COUNT:
        report.note("skipped: it needs Go, and 1 GiB in /dev/shm")
        return
    with (
        tempfile.TemporaryDirectory() as build,
        tempfile.TemporaryDirectory(dir="/dev/shm") as memory,
    ):
        program = prebuilt or Path(build, "sender")
        if not prebuilt:
            source = Path(__file__).with_name("_mapped_files")
            subprocess.run(
                ["go", "build", "-buildvcs=false", "-o", program], cwd=source, check=True
            )
        kept, fresh = Path(memory, "kept.npy"), Path(memory, "fresh.npy")
        command = [program, kept, fresh]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as go:
            _compare(report, go, kept, fresh)
