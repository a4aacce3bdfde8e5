"""With no command, lists the devices."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ._runtime.core import runtime
from ._runtime.device import devices, get_default_device
from .go import GoError, _cache, _inputs


def list_devices() -> None:
    found = devices()
    for device in found:
        facts = [device.platform, f"{device.memory_bytes / 2**30:.1f} GiB"]
        facts += ["GPU"] * device.is_gpu + ["no fp64"] * (not device.fp64)
        print(f"{device.id:<10}{device.name} ({', '.join(facts)})")
    if reason := runtime.opencl_error():
        print(f"{'Some of ' * (len(found) > 1)}OpenCL is unavailable: {reason}")
    print(f"The default is {get_default_device()}.")


def build(sources: list[str], output: Path | None) -> None:
    request = _inputs.Request.of(sources)
    output = output or Path(f"{Path(request.sources[0].partition('@v')[0]).stem}.so")
    if output.suffix == ".go":
        raise ValueError(f"{output} would be a Go source file: name the library NAME.so")
    _cache.write_whole(output, _cache.library_for(request)[1].read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ndbridge", description=__doc__)
    commands = parser.add_subparsers(dest="command")
    builder = commands.add_parser("build", help="compile Go code for nd.go.load to open without Go")
    builder.add_argument("source", nargs="+", help="a folder, a .go file or an import path")
    builder.add_argument("-o", dest="output", type=Path, help="the library (default: NAME.so)")
    commands.add_parser("go-path", help="print the Go module's folder, for a replace line")
    options = parser.parse_args()
    try:
        if options.command == "build":
            build(options.source, options.output)
        elif options.command == "go-path":
            print(_inputs.module_folder())
        else:
            list_devices()
    except (GoError, OSError, ValueError) as error:
        sys.exit(f"ndbridge: {error}")


if __name__ == "__main__":
    main()
