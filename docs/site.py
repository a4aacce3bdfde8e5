"""Gives MkDocs what lies outside docs/: the README, the examples and both languages' references."""

import inspect
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import ndbridge as nd

_ROOT = Path(__file__).parent.parent
_SUBMODULES = ("linalg", "fft", "random", "ndimage", "go")


def _listing(title: str, language: str, text: str) -> str:
    return f"# {title}\n\n````{language}\n{text}\n````\n"


def _docstring(value: object) -> str:
    # Markdown would take an example's >>> for a quotation.
    return re.sub(r"(?m)^>>> .*(?:\n.+)*", r"```pycon\n\g<0>\n```", inspect.getdoc(value) or "")


def _signature(name: str, value: object) -> str:
    if not (inspect.isfunction(value) or inspect.ismethod(value)):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return f"```python\n{name}{inspect.Signature(parameters)}\n```\n\n"


def _entries(owner: object, names: Iterable[str], heading: str) -> Iterator[str]:
    """Describe live objects: many are made on import, where a reader of source misses them."""
    for name in sorted(names, key=str.lower):
        value = getattr(owner, name)
        if name[0] != "_" and (callable(value) or inspect.isdatadescriptor(value)):
            yield f"{heading} `{name}`\n\n{_signature(name, value)}{_docstring(value)}"
            if isinstance(value, type) and not issubclass(value, (BaseException, tuple)):
                yield from _entries(value, dir(value), heading + "#")


def _reference(title: str, owner: object, names: Iterable[str]) -> str:
    return "\n\n".join([f"# `{title}`", _docstring(owner), *_entries(owner, names, "##")])


def on_files(files: Files, config: MkDocsConfig) -> Files:
    go_doc = subprocess.check_output(["go", "doc", "-all", "./bridge"], cwd=_ROOT, encoding="utf-8")
    pages = {
        "index.md": (_ROOT / "README.md").read_text("utf-8").replace("](docs/", "]("),
        "reference/nd.md": _reference("nd", nd, set(nd.__all__) - {"Array"}),
        "reference/array.md": _reference("nd.Array", nd.Array, dir(nd.Array)),
        "reference/bridge.md": _listing("Go package `bridge`", "text", go_doc),
    }
    for name in _SUBMODULES:
        module = getattr(nd, name)
        pages[f"reference/{name}.md"] = _reference(f"nd.{name}", module, module.__all__)
    for program in _ROOT.glob("examples/*.py"):
        source = program.read_text("utf-8")
        pages[f"examples/{program.stem}.md"] = _listing(program.name, "python", source)
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"\]\((?:\.\./)?(examples/\w+)\.py\)", r"](\1.md)", markdown)
