"""Names and text of Go's, as Python source can hold them."""

from __future__ import annotations

import collections
import keyword
import re
import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path

from .._description import Package


def can_spell(name: str) -> bool:
    """Python normalizes the identifiers in source, so only getattr reaches any other name."""
    normal = unicodedata.normalize("NFKC", name)
    return name == normal and name.isidentifier() and not keyword.iskeyword(name)


def identifier(text: str, taken: Container[str] = ()) -> str:
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text))
    name = "".join(c for c in name if f"_{c}".isidentifier())
    name = name if name.isidentifier() else f"_{name}"
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def package_name(package: Package, source: str) -> str:
    """Name a command after its folder, as Go does."""
    if package["name"] != "main":
        return package["name"]
    return Path(source.partition("@v")[0]).name.removesuffix(".go").removesuffix(".so")


def submodule_names(packages: Sequence[Package]) -> list[str]:
    """Tell such as math/rand and crypto/rand apart by their folders."""
    uses = collections.Counter(package["name"] for package in packages)
    names: list[str] = []
    for package in packages:
        folder = package["path"].split("/")[-2:-1] if uses[package["name"]] > 1 else []
        names.append(identifier("_".join([*folder, package["name"]]).lstrip("_"), names))
    return names


def docstring(text: str | None) -> list[str]:
    """Return the lines of a literal, or none for no text."""
    if not text or not text.strip():
        return []
    text = "".join(
        c if c in "\n\t" or (c.isprintable() and c != "\\") else ascii(c)[1:-1]
        for c in text.strip()
    )
    text = re.sub(r'"(?=""|"?\Z)', r'\\"', text)
    # mypy takes its settings from such a line, even in a string.
    text = re.sub(r"(?m)^#(?= mypy:)", r"\\x23", text)
    return (f'"""{text}\n"""' if "\n" in text else f'"""{text}"""').split("\n")
