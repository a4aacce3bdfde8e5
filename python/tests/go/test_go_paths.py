"""A path given to nd.go.load stays text: it is never code, a flag or another path."""

import random
import subprocess

import pytest
from go_support import needs_go, read_tree, write_tree
from isolation import STRESS

import ndbridge as nd

pytestmark = needs_go

# Any of these that ran would leave a file behind, or end the process.
TAKEN_BY_GO = [
    *("-toolexec=touch ran", "$(touch ran)", "`touch ran`", "; touch ran #", '"; import "os'),
    *('"}}); panic(0); _ = ("', "=..", "@v1.0.0", "...", "*", "[a]", "%s", "{0}", "'", " ", "é"),
]
REFUSED_BY_GO = ["\nreplace ndbridge => .\n", "\r", "\\", "\udcff"]


def single_file(name):
    return f"{name}.go", {}, f"{name}.go"


def folder(name):
    return f"{name}/p.go", {}, name


def package_of_a_module(name):
    return f"{name}/p.go", {"go.mod": "module example.com/m\n"}, name


def workspace(name):
    files = {
        f"{name}/go.work": "go 1.24\nuse ./app\nuse ./member\n",
        f"{name}/member/go.mod": "module example.com/member\n",
        f"{name}/member/member.go": "package member\n",
        f"{name}/app/go.mod": "module example.com/app\n",
        f"{name}/app/imports.go": 'package p\nimport _ "example.com/member"\n',
    }
    return f"{name}/app/p.go", files, f"{name}/app"


# Each library that loads counts towards the process's limit.
@pytest.mark.parametrize("seed", range(12 if STRESS else 2))
@pytest.mark.parametrize("arrange", [single_file, folder, package_of_a_module, workspace])
def test_fuzzed_paths_stay_text(tmp_path, monkeypatch, arrange, seed):
    rng = random.Random(f"{arrange.__name__} {seed}")
    plausible = seed % 2 == 0
    pieces = rng.choices(TAKEN_BY_GO, k=4) + ([] if plausible else [rng.choice(REFUSED_BY_GO)])
    name = "".join(rng.sample(pieces, len(pieces))) + "marker"
    file, others, path = arrange(name)
    answer = rng.getrandbits(60)
    source = f"package p\nfunc Answer() int {{ return {answer} }}\n"
    root = write_tree(tmp_path / "root", others | {file: source})
    before, run = read_tree(root), subprocess.run

    def checked_run(command, **options):
        assert not options.get("shell")
        assert all(
            word.startswith(("/", "-replace=example.com/member=/"))
            for word in command
            if "marker" in word
        )
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", checked_run)
    monkeypatch.setenv("NDBRIDGE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GOWORK", raising=False)
    monkeypatch.chdir(root)
    try:
        module = nd.go.load(path)
    except nd.go.GoError:
        # Go has stricter rules for a file's name, and for a folder's that is an import path.
        if plausible and arrange in (folder, workspace):
            raise
    else:
        assert module.Answer() == answer
    assert read_tree(root) == before
