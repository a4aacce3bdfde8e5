"""Runs the Python blocks of the README and the docs, and the programs in examples/.

A page's blocks run in order as one program, in an empty folder, with cpu as the default device.
`<!-- not run: reason -->` on the line before a block skips it. `<!-- needs: a, b -->` in a page, or
`# needs: a, b` in a program, names the optional modules that it needs, or go, opencl or cuda.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ndbridge as nd

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
PROGRAMS = sorted(ROOT.glob("examples/*.py"))

BLOCK = re.compile(
    r"^(?P<skipped> *<!-- not run: .+-->\n)?(?P<indent> *)```python\n(?P<code>(?s:.*?))^ *```$",
    re.MULTILINE,
)


def program_of(page):
    """Returns a page's code, each line where it was, so that a traceback gives the page's line."""
    program = ""
    for block in BLOCK.finditer(page):
        if not block["skipped"]:
            program += "\n" * (page.count("\n", 0, block.start("code")) - program.count("\n"))
            program += re.sub(f"(?m)^{block['indent']}", "", block["code"])
    return program


def is_present(need):
    if need in ("opencl", "cuda"):
        return nd.devices(need)
    return shutil.which("go") if need == "go" else importlib.util.find_spec(need)


def run(program, text, folder):
    needs = " ".join(re.findall(r"(?m)(?:<!--|^#) needs: ([\w, ]+)", text))
    if missing := [need for need in re.findall(r"\w+", needs) if not is_present(need)]:
        pytest.skip(f"needs {', '.join(missing)}")
    folder.mkdir()
    settings = os.environ | {"NDBRIDGE_DEVICE": "cpu"}
    subprocess.run([sys.executable, program], cwd=folder, env=settings, timeout=280, check=True)


def name_of(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if program_of(p.read_text())], ids=name_of)
def test_page(page, tmp_path):
    text = page.read_text()
    program = tmp_path / f"{page.stem}_md.py"
    program.write_text(program_of(text))
    run(program, text, tmp_path / "empty")


@pytest.mark.parametrize("program", PROGRAMS, ids=name_of)
def test_program(program, tmp_path):
    run(program, program.read_text(), tmp_path / "empty")


def test_blocks_are_found_skipped_and_kept_on_their_lines():
    page = [
        *("```python", "first = 1", "```"),
        *("<!-- not run: needs a cluster -->", "```python", "second = 2", "```"),
        *("```go", "third := 3", "```"),
        *("- In a list:", "  ```python", "  if first:", "      fourth = 4", "  ```"),
    ]
    lines = program_of("\n".join(page)).splitlines()
    found = {number: line for number, line in enumerate(lines, 1) if line}
    assert found == {2: "first = 1", 13: "if first:", 14: "    fourth = 4"}
