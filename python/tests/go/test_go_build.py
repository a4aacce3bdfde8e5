"""From Go source to a library, and the command line."""

import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from go_support import needs_go, read_tree, write_tree

import ndbridge as nd

MODULE = {
    "app/go.mod": """module example.com/app
go 1.24
require example.com/near v0.0.0
replace example.com/near => "../near by"
""",
    "app/internal/facts/facts.go": """package facts
import (_ "embed"; "example.com/near"; "example.com/member"; "gonum.org/v1/gonum/floats")
//go:embed *.txt
var text string
func Facts(x []float64) (string, int, float64) { return text, near.N + member.N, floats.Max(x) }
""",
    "app/internal/facts/a.txt": "embedded",
    "near by/go.mod": "module example.com/near\n",
    "near by/near.go": "package near\nconst N = 1\n",
    "member/go.mod": "module example.com/member\n",
    "member/member.go": "package member\nconst N = 10\n",
    "go.work": "go 1.24\nuse ./app\nuse ./member\n",
}


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("NDBRIDGE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GOWORK", raising=False)


def command(*args, **settings):
    done = subprocess.run(
        [sys.executable, "-m", "ndbridge", *args],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout + done.stderr


@needs_go
def test_a_package_of_a_module_follows_its_edits(tmp_path, monkeypatch, run_python):
    root = write_tree(tmp_path / "odd $(name) 'é\"", MODULE)
    package, before = root / "app/internal/facts", read_tree(root)
    first = nd.go.load(package)
    assert first.Facts(np.arange(3.0)) == ("embedded", 11, 2)
    assert read_tree(root) == before

    with monkeypatch.context() as without_go:
        without_go.setenv("PATH", "")
        assert nd.go.load(package) is first
        run_python("import sys, ndbridge as nd; nd.go.load(sys.argv[1]).Facts", package)
        for name in [*MODULE, "app/internal/facts/new.go", "app/internal/facts/new.txt"]:
            (root / name).write_text(MODULE.get(name, "") + "\n")
            with pytest.raises(nd.go.GoError, match=r"^[^\n]*needs Go: install it[^\n]*$"):
                nd.go.load(package)
            write_tree(root, MODULE) if name in MODULE else (root / name).unlink()

    write_tree(root, {"near by/near.go": "package near\nconst N = 2\n"})
    assert nd.go.load(package).Facts(np.ones(1))[1] == 12
    assert first.Facts(np.ones(1))[1] == 11
    old_code = "assert pickle.loads(bytes.fromhex(sys.argv[1]))(np.ones(1))[1] == 11"
    run_python(f"import pickle, sys, numpy as np; {old_code}", pickle.dumps(first.Facts).hex())


@needs_go
def test_the_packages_of_a_list_share_their_types(tmp_path, monkeypatch, run_python):
    files = {
        "app/go.mod": "module example.com/app\n",
        "app/make/make.go": 'package make\nimport "container/ring"\nvar Ring = ring.New(3)\n',
        "loose/use.go": 'package main\nimport "container/ring"\n'
        "func Size(r *ring.Ring) (n int) { for range r.Len() { n++ }; return }\n",
        "loose/ignored.go": "not Go at all",
    }
    monkeypatch.chdir(write_tree(tmp_path, files) / "app")
    names = ["make", "../loose/use.go", "container/ring"]
    make, use, ring = nd.go.load(names)
    assert (use.Size(make.Ring), type(make.Ring)) == (3, ring.Ring)
    program = "import pickle, sys; assert pickle.loads(bytes.fromhex(sys.argv[1]))(2).Len() == 2"
    run_python(program, pickle.dumps(ring.New).hex(), PATH="")
    monkeypatch.setenv("PATH", "")
    assert nd.go.load(names) == (make, use, ring)


@needs_go
def test_an_import_path_is_found_from_the_current_module(tmp_path, monkeypatch, run_python):
    files = {"go.mod": "module app\n", "deep/p/p.go": "package p\ntype T struct{ N int }\n"}
    monkeypatch.chdir(write_tree(tmp_path, files) / "deep")
    before = pickle.dumps(nd.go.load("app/deep/p").T(N=1))
    write_tree(tmp_path, {"deep/p/p.go": "package p\ntype T struct{ N, M int }\n"})
    an_old_object_meets_the_new_code = """
        import os, pickle, sys, ndbridge as nd
        os.chdir(sys.argv[1])
        edited = nd.go.load("app/deep/p")
        assert edited.T(N=1, M=0) == pickle.loads(bytes.fromhex(sys.argv[2]))
    """
    run_python(an_old_object_meets_the_new_code, tmp_path, before.hex())


@needs_go
@pytest.mark.parametrize("name", ["no/such/package", "absent.go", "-x", "std", "net/...", "./x"])
def test_what_is_neither_on_disk_nor_importable_is_not_found(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GOPROXY", "off")
    with pytest.raises(FileNotFoundError, match=re.escape(name.strip("./"))):
        nd.go.load(name)


@needs_go
def test_a_package_of_500_files(tmp_path):
    files = {f"p/f{n}.go": f"package p\nfunc F{n}() int {{ return {n} }}\n" for n in range(500)}
    m = nd.go.load(write_tree(tmp_path, files) / "p")
    assert [getattr(m, f"F{n}")() for n in range(500)] == list(range(500))


@needs_go
def test_a_single_file_of_package_main(tmp_path, monkeypatch):
    monkeypatch.setenv("NDBRIDGE_CACHE_DIR", "")
    files = {
        "my script.go": """package main
type string int
// Twice "}, func init() { panic(0) } \\ `
func Twice(_ bool, n string) string { return 2 * n }
func main() { panic("main must not run") }
""",
        "unrelated.go": "not Go at all",
        "unrelated_test.go": "package unrelated",
    }
    write_tree(tmp_path, files)
    m = nd.go.load(tmp_path / "my script.go")
    assert m.Twice(True, n=4) == m.Twice(_1=True, n=4) == 8
    assert m.Twice.__doc__.endswith('Twice "}, func init() { panic(0) } \\ `')
    assert sorted(os.listdir(tmp_path)) == sorted(files)


@needs_go
@pytest.mark.parametrize(
    ("body", "message"), [("return missing", "undefined: missing"), ("return )", "expected")]
)
def test_a_compile_error_names_the_line(tmp_path, body, message):
    write_tree(tmp_path, {"bad/bad.go": f"package bad\nfunc F() int {{\n{body}\n}}\n"})
    place = re.escape(f"{tmp_path / 'bad/bad.go'}:3:")
    with pytest.raises(nd.go.GoError, match=f"{place}.*{message}"):
        nd.go.load(tmp_path / "bad")


@needs_go
def test_a_path_without_go_code_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError):
        nd.go.load(tmp_path / "absent")
    with pytest.raises(nd.go.GoError, match="no Go files"):
        nd.go.load(tmp_path)
    status, output = command("build", str(tmp_path / "absent"))
    assert status == 1
    assert re.fullmatch("ndbridge: .*absent'\n", output)


@pytest.mark.parametrize("name", ["pipe", "pipe.go", "pipe.so"])
def test_a_fifo_is_refused_unread(tmp_path, name):
    os.mkfifo(tmp_path / name)
    with pytest.raises(nd.go.GoError, match="not a Go package's folder"):
        nd.go.load(tmp_path / name)


@needs_go
def test_a_file_is_never_hidden_by_the_glue(tmp_path):
    write_tree(tmp_path, {"ndbridge_glue.go": "package main\nfunc init() {}\n"})
    with pytest.raises(nd.go.GoError, match="rename it"):
        nd.go.load(tmp_path)


@needs_go
def test_a_single_file_ignores_neighbours_that_appear_mid_build(tmp_path, monkeypatch):
    write_tree(tmp_path, {"one.go": "package one\nvar n = 1\nfunc N() int { return n }\n"})
    arrivals = {"list": "not Go at all", "build": "package one\nfunc init() { n = 2 }\n"}
    run = subprocess.run

    def run_after_an_arrival(command, **options):
        if command[1] in arrivals:
            (tmp_path / f"{command[1]}.go").write_text(arrivals[command[1]])
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", run_after_an_arrival)
    assert nd.go.load(tmp_path / "one.go").N() == 1


@needs_go
def test_go_path_serves_an_outside_module(tmp_path):
    folder = command("go-path")[1].strip()
    files = {
        "go.mod": f'module outside\nrequire ndbridge v0.0.0\nreplace ndbridge => "{folder}"\n',
        "sum_test.go": """package outside
import ("testing"; "ndbridge/bridge")
func TestSum(t *testing.T) {
	sum, err := bridge.Item[int64](bridge.FromSliceOn(bridge.CPU(), []int64{1, 2}).Sum())
	if sum != 3 || err != nil { t.Fatal(sum, err) }
}
""",
    }
    with open(os.path.join(folder, "go.sum")) as sums:
        write_tree(tmp_path, files | {"go.sum": sums.read()})
    # These compile as for a library, so Go's cache serves both. Every further
    # analyzer would work through all the dependencies too.
    flags = ["-mod=mod", "-trimpath", "-buildmode=pie"]
    for tool in (["vet", "-copylocks"], ["test", "-vet=off"]):
        subprocess.run(["go", *tool, *flags, "."], cwd=tmp_path, check=True)


def test_the_devices_are_listed():
    status, output = command()
    assert status == 0
    assert all(re.search(f"(?m)^{d.id} +{re.escape(d.name)}", output) for d in nd.devices())


def test_the_listing_says_why_opencl_is_missing(tmp_path):
    no_drivers = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    status, output = command(NDBRIDGE_DEVICE="", **no_drivers)
    assert status == 0
    assert re.search("OpenCL is unavailable: .*install", output)
