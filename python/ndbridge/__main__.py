"""With no command, lists the devices."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import __version__
from ._runtime.core import runtime
from ._runtime.device import devices, get_default_device
from .go import GoError, _cache, _inputs, _library
from .go._shipping.portable import portable_settings
from .go._shipping.stubs import stub_files
from .go._shipping.wheel import check_version, import_name, make_wheel


def list_devices() -> None:
    found = devices()
    for device in found + devices("cuda"):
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


def _check_folder(folder: Path) -> None:
    """Refuse before a long build, and create nothing until that has succeeded."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise NotADirectoryError(f"-o takes a folder, and {existing} is not one")


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        _cache.write_whole(folder / name, content)


def stubs(sources: list[str], output: Path | None) -> None:
    one_file = output is None or output.suffix == ".pyi"
    if output:
        _check_folder(output.parent if one_file else output)
    with _output_to_stderr():
        library = _library._load(_inputs.Request.of(sources))
    files = {name: text.encode() for name, text in stub_files(library).items()}
    if one_file and len(files) > 1:
        raise ValueError("the stubs of several packages import each other: give -o FOLDER")
    if output is None:
        sys.stdout.buffer.write(files["__init__.pyi"])
    elif one_file:
        _write_files(output.parent, {output.name: files["__init__.pyi"]})
    else:
        _write_files(output, files)


@contextlib.contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Keep what a package's init functions print out of a command's output."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def wheel(sources: list[str], output: Path, name: str | None, version: str | None) -> None:
    if name is not None:
        import_name(name)
    if version is not None:
        check_version(version)
    _check_folder(output)
    if not os.environ.get("CC"):
        os.environ.update(portable_settings())
    request = _inputs.Request.of(sources)
    with _output_to_stderr():
        library = _library._load(request)
    made = make_wheel(request, library, name, version, __version__)
    _write_files(output, {made.filename: made.content})
    for remark in made.remarks:
        print(f"ndbridge: {remark}", file=sys.stderr)
    sys.stdout.buffer.write(os.fsencode(output / made.filename) + b"\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m ndbridge", description=__doc__)
    parser.set_defaults(run=list_devices)
    commands = parser.add_subparsers()

    def add(run: Callable[..., None], purpose: str, output: str) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=purpose, description=purpose)
        source = "a folder, a .go file, or an import path with an optional @version"
        command.add_argument("sources", nargs="+", metavar="PACKAGE", help=source)
        command.add_argument("-o", dest="output", type=Path, help=output)
        command.set_defaults(run=run)
        return command

    add(
        build, "compile Go code for nd.go.load to open without Go", "the library (default: NAME.so)"
    )
    add(stubs, "write the type stubs of Go code", "NAME.pyi, or a folder (default: print them)")
    packer = add(wheel, "make a wheel that imports without Go", "the folder (default: dist)")
    packer.set_defaults(output=Path("dist"))
    packer.add_argument("--name", help="for pip and for import (default: the first package's)")
    packer.add_argument("--version", help="of the wheel (default: the @version, or 0.0.0)")
    locator = commands.add_parser(
        "go-path", help="print the Go module's folder, for a replace line"
    )
    locator.set_defaults(run=lambda: print(_inputs.module_folder()))
    return parser


def main() -> None:
    options = vars(_parser().parse_args())
    try:
        options.pop("run")(**options)
    except (GoError, OSError, ValueError) as error:
        sys.exit(f"ndbridge: {error}")


if __name__ == "__main__":
    main()
