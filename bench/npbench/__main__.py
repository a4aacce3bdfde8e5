"""The command line, and the turns that the contenders take."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ndbridge as nd

from ..chart import draw_ratios
from ..harness import OURS, in_turn
from . import __doc__ as description, runner
from .processes import Process, prepare
from .program import Program
from .runner import Contender, Sample
from .table import Row, ratios_to, summarise

_PEERS = ["NumPy", "CuPy", "JAX"]


def measure(program: Program, processes: dict[str, Process], options: argparse.Namespace) -> Row:
    """Warm each contender up, time them in turns, and check what each one's last sample gave."""
    row, running = Row(program.name), dict(processes)

    def finish(name: str) -> Any:
        try:
            return running[name].finish(options.limit)
        except Exception as error:  # one failure must not hide the other times
            row.failures[name] = f"{type(error).__name__}: {error}"[:120].splitlines()[0]
            del running[name]

    def all_at_once(begin: Callable[[Process], None]) -> None:
        for process in running.values():
            begin(process)
        for name in list(running):
            finish(name)

    def alone(name: str, method: str) -> Any:
        running[name].begin(runner.call, method)
        return finish(name)

    program.store_reference()
    all_at_once(lambda process: process.begin(runner.load, process.contender, program))
    all_at_once(lambda process: process.begin(runner.call, "warm_up"))
    samples: dict[str, list[Sample]] = {name: [] for name in running}
    for turn in range(options.rounds):
        for name in in_turn(running, turn):
            if not samples[name] or sum(s.seconds for s in samples[name]) < options.seconds:
                sample = alone(name, "sample")
                if sample and not sample.compiled:
                    samples[name].append(sample)
    all_at_once(lambda process: process.begin(runner.call, "check"))
    for name in running:
        if not samples[name]:
            row.failures[name] = "every run compiled"
            continue
        row.seconds[name] = statistics.median(sample.seconds for sample in samples[name])
        if name == OURS:
            row.launches = samples[name][-1].launches
    if options.profile and OURS in running:
        print(alone(OURS, "profile"))
    return row


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.npbench", description=description)
    add = parser.add_argument
    add("checkout", type=Path, help="a checkout of spcl/npbench")
    add("names", nargs="*", metavar="NAME", help="programs; by default, all")
    add("--preset", choices=["S", "M", "L", "paper"], default="S")
    add("--devices", nargs="+", help="ours to time; by default, the default device")
    add("--peers", nargs="*", choices=_PEERS)
    add("--guard", action="store_true", help='run ours under nd.transfer_guard("raise")')
    add("--seconds", type=float, default=0.5, help="of samples for each median")
    add("--rounds", type=int, default=15, help="the most samples for each median")
    add("--limit", type=float, default=120, help="seconds for one run")
    add("--deadline", type=float, default=float("inf"), help="start no program after these seconds")
    add("--jobs", type=int, default=0, help="processes that make references and compile, first")
    add("--prepare-limit", type=float, default=600, help="seconds for those processes")
    add("--store", type=Path, help="keep references and peers' kernels here, for the next run")
    add("--cpu-time", action="store_true", help="count CPU time, not wall time")
    add("--profile", action="store_true", help="print nd.profile's table before each row")
    add("--json", type=Path, help="also write the medians here")
    add("--chart", type=Path, help="also draw the ratios here")
    options = parser.parse_args()
    available = sorted(path.stem for path in options.checkout.glob("bench_info/*.json"))
    if not available:
        parser.error(f"{options.checkout} has no bench_info/*.json: it is no checkout of NPBench")
    if unknown := set(options.names) - set(available):
        parser.error(f"no program {', '.join(unknown)}: choose from {', '.join(available)}")
    options.names = options.names or available
    options.devices = [nd.Device(name) for name in options.devices or []] or [
        nd.get_default_device()
    ]
    if options.peers is None:
        options.peers = _PEERS if options.devices[0].is_gpu else ["NumPy"]
        options.peers = [name for name in options.peers if importlib.util.find_spec(name.lower())]
    return options


def _contenders(options: argparse.Namespace) -> list[Contender]:
    ours = [
        Contender(f"{OURS} {device}" if n else OURS, str(device), options.guard, options.cpu_time)
        for n, device in enumerate(options.devices)
    ]
    return ours + [Contender(name, cpu_time=options.cpu_time) for name in options.peers]


def _measure_all(contenders: list[Contender], options: argparse.Namespace) -> list[Row]:
    deadline, rows = time.monotonic() + options.deadline, []
    with ExitStack() as stack:
        store = options.store or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        runner.configure_peers(store)
        programs = [
            Program(options.checkout, name, options.preset, store) for name in options.names
        ]
        processes = {contender.name: Process(contender) for contender in contenders}
        for process in processes.values():
            stack.callback(process.stop)
        if options.jobs:
            print(prepare(programs, contenders, options.jobs, options.prepare_limit), flush=True)
        for program in programs:
            if time.monotonic() > deadline:
                rows.append(Row(program.name))
                continue
            rows.append(measure(program, processes, options))
            print(rows[-1], flush=True)
            if not options.store:
                program.discard_reference()
            if options.json:
                saved = {"device": options.devices[0].name, "preset": options.preset, "rows": rows}
                options.json.write_text(json.dumps(saved, default=vars, indent=1))
    return rows


def main() -> None:
    options = _options()
    device, contenders = options.devices[0], _contenders(options)
    guard = ", under the transfer guard" if options.guard else ""
    print(f"{device} ({device.name}){guard}, {os.cpu_count()} cores, preset {options.preset}")
    print(
        "Medians. In brackets: a peer's time over ours, so above 1x ndbridge is faster.", flush=True
    )
    rows = _measure_all(contenders, options)
    ours = [contender.name for contender in contenders if contender.device]
    for name in ours:
        for peer in options.peers if name == OURS else [*options.peers, OURS]:
            print(summarise(rows, peer, name))
    if options.chart:
        ratios = {peer: ratios_to(rows, peer) for peer in options.peers}
        draw_ratios(ratios, f"NPBench, preset {options.preset}, on {device.name}", options.chart)
    if failed := [row.program for row in rows if row.failures.keys() & ours]:
        raise SystemExit(f"ndbridge failed {', '.join(failed)}")


if __name__ == "__main__":
    main()
