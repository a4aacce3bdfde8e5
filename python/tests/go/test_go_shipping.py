"""python -m ndbridge stubs and wheel."""

import ast
import email
import os
import pickle
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest
from go_support import GONUM, STANDARD, ZOO, needs_go, read_tree
from hypothesis import given, strategies as st

import ndbridge as nd
from ndbridge.go._shipping.names import docstring, submodule_names
from ndbridge.go._shipping.platform_tag import platform_tag, search_paths
from ndbridge.go._shipping.portable import processor_flags

pytestmark = needs_go

AWKWARD = ZOO.with_name("awkward")

# Each line with an ignore is a mistake that the stubs must catch: --strict reports idle ones.
USES = """
import datetime, io
from typing import assert_type
import numpy as np
import ndbridge as nd
import awkward, zoo
from go_public import big, floats, gzip, image, kdtree, mat, optimize, png, regexp, stat, url

x, cov = mat.NewDense(3, 2, np.arange(6.0)), mat.NewSymDense(2, None)
stat.CovarianceMatrix(cov, x.T().T(), weights=None)
assert np.asarray(cov).shape == (2, 2)
assert isinstance(assert_type(stat.Quantile(0.5, stat.Empirical, [1, 2.5], None), float), float)
floats.Scale(np.float32(2), nd.ones(2, dtype="f8", device="cpu"))
tree = kdtree.New(kdtree.Points(np.eye(3)), bounding=False)
assert tree.Nearest(kdtree.Point([1, 0, 0]))[1] == len(tree) - 3
problem = optimize.Problem(Func=lambda v: (v**2).sum())
assert optimize.Minimize(problem, [1.0], None, optimize.NelderMead()).F < 1e-6
assert regexp.MustCompile("a").FindAllString("aa", -1)[0].upper() == "A"
assert big.Int().SetInt64(3).Sign() + big.NewFloat(0.5).Int64()[0] == 1
file = io.BytesIO()
with gzip.NewWriter(file) as writer:
    writer.Name = "picture"
    png.Encode(writer, image.NewGray(image.Rect(0, 0, 2, 2)))
assert png.Decode(gzip.NewReader(io.BytesIO(file.getvalue()))).Bounds().Dx() == 2
try:
    url.Parse("%zz")
except url.Error as error:
    assert assert_type(error.Op, str) in assert_type(error.Error(), str)
try:
    png.Decode(io.BytesIO(b"not a picture"))
except png.FormatError as wrong:
    assert assert_type(wrong.value, str) in wrong.Error()
assert isinstance(cov, mat.Matrix)

box = zoo.Box(Size={"X": 1}, Y=2)
box.Size = zoo.Point(X=1)
assert assert_type(box.Point, zoo.Point).Y == 2
assert zoo.Largest(box, zoo.Point(), zoo.Secret()).Area() == 9
zoo.Containers(("a",), [zoo.Point(), {"X": 1}], np.arange(3), {"a": [{1: True}]})
assert assert_type(zoo.After(0), zoo.Colour) is zoo.Green
zoo.Scale["float32"](np.ones(2, "f4"), 2)
zoo.Later(datetime.datetime.now(datetime.UTC), datetime.timedelta(1))
assert [key + count for key, count in zoo.Tally()] == []
assert zoo.IsMissing(zoo.ErrMissing)
assert awkward.Quoted(1, 2, class_=3, str=4, int=5, self=6, _t=7, _8=True, _9=False) == 1
assert awkward.Größe(µ=2, λ=3) == 6
assert assert_type(awkward.Exception().Any, awkward.BaseException).Exception == 0
assert assert_type(awkward.Pair(["a", "b"]).First(), awkward.Label).Len() == 1

class Square:
    def Area(self) -> float:
        return 1

for mistake in (
    lambda: stat.Mean("text", None),  # type: ignore[arg-type]
    lambda: stat.Mean([1.0]),  # type: ignore[call-arg]
    lambda: stat.CovarianceMatrix(x, x, None),  # type: ignore[arg-type]
    lambda: stat.CovarianceMatrix(cov, np.eye(2), None),  # type: ignore[arg-type]
    lambda: mat.NewDense(1.5, 1, None),  # type: ignore[arg-type]
    lambda: x.Missing,  # type: ignore[union-attr]
    lambda: png.Decode(io.StringIO()),  # type: ignore[arg-type]
    lambda: zoo.Point(Z=1),  # type: ignore[call-arg]
    lambda: zoo.Largest(Square()),  # type: ignore[arg-type]
    lambda: zoo.Containers("ab", [], (1, 2, 3), {}),  # type: ignore[arg-type]
    lambda: zoo.Apply([1], str),  # type: ignore[arg-type]
    lambda: zoo.Unsafe(0),  # type: ignore[operator]
):
    try:
        mistake()
    except (TypeError, AttributeError):
        continue
    raise AssertionError(mistake)
"""


def python(*args, cwd=None, **settings):
    command = [sys.executable, *map(str, args)]
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*args, **options):
    done = python(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    root = tmp_path_factory.mktemp("wheels")
    source = shutil.copytree(AWKWARD, root / 'it\'s "a" $(folder) é')
    requests = {
        "awkward": [source],
        "zoo": [ZOO, "--version", "1.2rc1"],
        "public": [*GONUM, *STANDARD, "--name", "go-public"],
    }
    made = {
        name: Path(succeed("-m", "ndbridge", "wheel", *args, "-o", root / "dist").rstrip("\n"))
        for name, args in requests.items()
    }
    shutil.rmtree(source)
    return made


def install(folder, *wheels):
    succeed("-m", "pip", "install", "--no-deps", "--no-index", "--target", folder, *wheels)
    return folder


@pytest.fixture(scope="module")
def site(wheels, tmp_path_factory):
    return install(tmp_path_factory.mktemp("site"), *wheels.values())


def test_stubs_accept_what_runs_and_catch_what_does_not(site):
    (site / "uses.py").write_text(USES, encoding="utf-8")
    succeed("uses.py", cwd=site)
    succeed("-m", "mypy", "--strict", "uses.py", "awkward", "go_public", "zoo", cwd=site)


def test_stubs_match_the_modules(site):
    found = python("-m", "mypy.stubtest", "--concise", "awkward", "go_public", "zoo", cwd=site)
    # Only an exception's instances have its Go members, and source cannot hold some names.
    excused = re.compile(
        r"[\w.]+(Error|ErrNaN|Condition|ErrFunc|ErrGrad|ErrorStack)\.\w+ "
        r"(is not a function|is inconsistent, cannot reconcile @property)"
        r"|awkward\.([\w.]*(None|True|False)|\uff37ide) is not present in stub"
        r"|awkward\.__all__ |awkward is starting"
    )
    lines = (found.stdout + found.stderr).splitlines()
    assert "awkward.None is not present in stub" in lines
    assert [line for line in lines if not excused.match(line)] == []


def test_stubs_are_printed_with_their_comments_as_text(tmp_path):
    printed = succeed("-m", "ndbridge", "stubs", AWKWARD, PYTHONIOENCODING="ascii")
    tree, module = ast.parse(printed), nd.go.load(AWKWARD)
    assert ast.get_docstring(tree) == module.__doc__.strip()
    functions = {f.name: f for f in tree.body if isinstance(f, ast.FunctionDef)}
    for name in ("Quoted", "Größe"):
        assert ast.get_docstring(functions[name]).strip() == getattr(module, name).__doc__
    assert not re.search("(?m)^# mypy", printed)
    succeed("-m", "ndbridge", "stubs", AWKWARD, "-o", tmp_path / "new" / "a.pyi")
    assert (tmp_path / "new" / "a.pyi").read_text(encoding="utf-8") == printed


@given(st.text("\"'\\\n\r\0\x0c\u2028\ud800#aN{ ").map(str.strip).filter(bool))
def test_any_text_makes_one_literal(text):
    assert ast.literal_eval("\n".join(docstring(text))).removesuffix("\n") == text


def test_packages_of_one_name_get_modules_of_two():
    paths = ("math/rand", "crypto/rand", "a/async", "a/b")
    packages = [{"path": path, "name": path.split("/")[1]} for path in paths]
    assert submodule_names(packages) == ["math_rand", "crypto_rand", "async_", "b"]


def test_a_wheel_runs_without_go_and_pickles_by_name(wheels, site, tmp_path):
    bare = {"PATH": "", "NDBRIDGE_CACHE_DIR": tmp_path / "cache"}
    save = """
        import pickle, sys, zoo
        from go_public import mat
        x = mat.NewDense(1, 2, [3, 4])
        values = zoo, zoo.After, zoo.Point, zoo.Point.Plus, zoo.Point(X=1), zoo.Green
        values += zoo.ErrMissing("a"), zoo.NewStack(), zoo.Scale["int32"], mat, x.At, x.RawMatrix()
        open(sys.argv[1], "wb").write(pickle.dumps(values))
    """
    succeed("-c", textwrap.dedent(save), tmp_path / "pickle", cwd=site, **bare)
    stored = (tmp_path / "pickle").read_bytes()
    for place in (site, ZOO, ".so"):
        assert os.fsencode(place) not in stored

    load = """
        import pickle, sys
        zoo, after, point, plus, p, green, error, stack, scale, mat, at, raw = pickle.load(
            open(sys.argv[1], "rb")
        )
        assert zoo is sys.modules["zoo"] and mat is sys.modules["go_public.mat"]
        assert (after, point, green) == (zoo.After, zoo.Point, zoo.Green)
        assert (plus(p, p).X, type(error), scale([], 1)) == (2, zoo.ErrMissing, "int32")
        assert (stack.Items, at(0, 1), raw.Cols) == (None, 4, 2)
    """
    elsewhere = install(tmp_path / "elsewhere", wheels["zoo"], wheels["public"])
    succeed("-c", textwrap.dedent(load), tmp_path / "pickle", cwd=elsewhere, **bare)
    with pytest.raises(ModuleNotFoundError, match="zoo"):
        pickle.loads(stored)


def test_a_wheel_says_what_it_is(wheels):
    assert [path.name.split("-")[:4] for path in wheels.values()] == [
        [name, version, "py3", "none"]
        for name, version in [("awkward", "0.0.0"), ("zoo", "1.2rc1"), ("go_public", "0.17.0")]
    ]
    with zipfile.ZipFile(wheels["awkward"]) as wheel:
        metadata = email.message_from_bytes(wheel.read("awkward-0.0.0.dist-info/METADATA"))
        notices = {
            re.sub("@[^/]*", "", name): wheel.read(f"awkward-0.0.0.dist-info/licenses/{name}")
            for name in metadata.get_all("License-File")
        }
        assert {"awkward/py.typed", "awkward/__init__.pyi"} < set(wheel.namelist())
        image = wheel.read("awkward/library.go.so")
    assert metadata.get_all("Requires-Dist") == [f"ndbridge>={nd.__version__}"]
    assert notices["example.com/awkward/LICENSE"] == (AWKWARD / "LICENSE").read_bytes()
    assert b"Gonum" in notices["gonum.org/v1/gonum/LICENSE"]
    assert "gonum.org/v1/gonum/THIRD_PARTY_LICENSES/Cephes-LICENSE" in notices
    newest = max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", image)))
    assert f"-manylinux_2_{max(newest, 17)}_" in wheels["awkward"].name


def test_a_library_that_needs_more_than_glibc_is_not_manylinux(tmp_path):
    def compile_c(name, text, *flags):
        command = ["cc", "-shared", "-fPIC", "-o", name, "-xc", "-", *flags]
        subprocess.run(command, input=text, text=True, cwd=tmp_path, check=True)
        return (tmp_path / name).read_bytes()

    plain = compile_c("libown.so", "int own(void) { return 1; }")
    linked = compile_c("user.so", "int own(void); int f(void) { return own(); }", "-L.", "-lown")
    machine, obstacles = os.uname().machine, []
    assert platform_tag([plain], obstacles) == f"manylinux_2_17_{machine}"
    assert platform_tag([plain, linked], obstacles) == f"linux_{machine}"
    assert obstacles == ["libown.so"]
    assert platform_tag([plain], ["GOAMD64=v3"]) == f"linux_{machine}"
    assert "/builder" not in "".join(search_paths(plain))
    assert "/builder" in search_paths(compile_c("placed.so", "", "-Wl,-rpath,/builder"))[0]
    with pytest.raises(ValueError, match="section headers"):
        platform_tag([linked[:60] + bytes(4) + linked[64:]], [])


def test_flags_for_a_newer_processor_are_seen(monkeypatch):
    monkeypatch.setenv("CC", "cc -march=x86-64 -m64 -mtune=native -msse2")
    monkeypatch.setenv("CGO_CFLAGS", "-O2 -march=x86-64-v3 -mno-avx512f -mfma")
    assert processor_flags() == ["-march=x86-64-v3", "-mfma"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["wheel", ZOO, "--name", "../up"], "ASCII letters"),
        (["wheel", ZOO, "--name", "a\nRequires-Dist: b"], "ASCII letters"),
        (["wheel", ZOO, "--name", "class"], "keyword"),
        (["wheel", *GONUM, *STANDARD], "import stat means another module: choose a --name"),
        (["wheel", ZOO, "--version", "1.0-x"], "not a wheel's version"),
        (["wheel", ZOO, "-o", "file/dist"], "file is not one"),
        (["wheel", "./missing"], "missing"),
        (["stubs", "file"], "not a Go package"),
        (["stubs", *GONUM, *STANDARD], "give -o FOLDER"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, args, message):
    (tmp_path / "file").write_text("mine")
    before = read_tree(tmp_path)
    done = python("-m", "ndbridge", *args, cwd=tmp_path)
    assert (done.returncode, done.stdout, read_tree(tmp_path)) == (1, "", before)
    assert done.stderr.startswith("ndbridge: ")
    assert message in done.stderr
