"""Packages that were written with no thought of Python, all in one library."""

import copy
import datetime as dt
import gzip as python_gzip
import io
import pickle
import threading

import numpy as np
import pytest
import scipy.spatial
from go_support import GONUM, STANDARD, load_public_packages, needs_go
from numpy.testing import assert_allclose, assert_array_equal

import ndbridge as nd

pytestmark = needs_go


@pytest.fixture(scope="module")
def go():
    return load_public_packages()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("path", GONUM + STANDARD)
def test_nearly_everything_is_bound(go, path):
    module = getattr(go, path.partition("@")[0].rpartition("/")[2])
    members = [vars(module)[name] for name in module.__all__ if name in vars(module)]
    members += [m for cls in members if isinstance(cls, type) for m in vars(cls).values()]
    bindings = [member._binding for member in members if hasattr(member, "_binding")]
    assert sum(not binding.refusal for binding in bindings) >= 0.95 * len(bindings) > 0


def test_stat_and_mat(go, rng):
    data = rng.normal(size=(30, 3))
    x, cov = go.mat.NewDense(30, 3, data), go.mat.NewSymDense(3, None)
    go.stat.CovarianceMatrix(cov, x, None)
    assert_allclose(cov, np.cov(data.T))
    assert_allclose(go.stat.MeanStdDev(data, None), (data.mean(), data.std(ddof=1)))
    assert go.stat.Quantile(0.5, go.stat.Empirical, [1, 2, 3], None) == 2
    for twin in (copy.deepcopy(x), pickled(x), x.T().T(), nd.asarray(x, device="cpu")):
        assert_array_equal(twin, data)

    svd, product = go.mat.SVD(), go.mat.Dense()
    assert svd.Factorize(x, go.mat.SVDThin)
    assert_allclose(svd.Values(None), np.linalg.svd(data, compute_uv=False))
    product.Product(x.T(), x, cov)
    assert_allclose(product, data.T @ data @ np.cov(data.T))
    product.Apply(lambda i, j, v: i + j, product)
    assert product.At(2, 1) == 3
    with pytest.raises(go.mat.ErrShape):
        go.mat.Dense().Mul(x, x)
    with pytest.raises(go.mat.Condition):
        go.mat.Dense().Inverse(go.mat.NewDense(2, 2, [1, 1, 1, 1]))


def test_floats(go):
    x = np.float64([3, 1, 2])
    order = np.empty(3, int)
    go.floats.Argsort(x, order)
    assert (x.tolist(), order.tolist()) == ([1, 2, 3], [1, 2, 0])
    assert go.floats.Count(lambda v: v > 1, x) == 2


def test_a_kdtree_is_built_pickled_and_queried(go, rng):
    points, queries = rng.random((300, 3)), rng.random((5, 3))
    tree = pickled(go.kdtree.New(go.kdtree.Points(points), True))
    assert len(tree) == 300
    distances, indices = scipy.spatial.KDTree(points).query(queries, 3)
    for query, distance, index in zip(queries, distances, indices, strict=True):
        nearest, squared = tree.Nearest(go.kdtree.Point(query))
        assert_array_equal(nearest, points[index[0]])
        keeper = go.kdtree.NewNKeeper(3)
        tree.NearestSet(keeper, go.kdtree.Point(query))
        assert_allclose([squared, *(c.Dist for c in keeper.Heap)], distance[[0, 0, 1, 2]] ** 2)


def test_optimize_minimises_a_python_function(go):
    def gradient(out, x):
        out[:] = 2 * (x - [1, 2])

    problem = go.optimize.Problem(Func=lambda x: ((x - [1, 2]) ** 2).sum(), Grad=gradient)
    for method in (go.optimize.BFGS(), go.optimize.NelderMead()):
        assert_allclose(go.optimize.Minimize(problem, [5, 5], None, method).X, [1, 2], atol=1e-4)
    problem.Func = lambda x: 1 / 0
    with pytest.raises(ZeroDivisionError):
        go.optimize.Minimize(problem, [5, 5], None, None)


def test_regexp(go):
    words = go.regexp.MustCompile(r"(\w)(\w*)")
    assert words.FindAllStringSubmatch("ab c", -1) == [["ab", "a", "b"], ["c", "c", ""]]
    assert words.ReplaceAllStringFunc("ab c", str.upper) == "AB C"
    assert (words.Match(b"a"), words.FindStringSubmatch("-"), str(words)) == (
        True,
        None,
        r"(\w)(\w*)",
    )
    with pytest.raises(nd.go.GoError, match="missing closing"):
        go.regexp.Compile("(")


def test_big(go):
    n = go.big.Int()
    assert n.Exp(go.big.NewInt(3), go.big.NewInt(200), None) is n
    assert int(str(pickled(n))) == 3**200
    assert str(copy.deepcopy(go.big.NewRat(2, 6))) == "1/3"
    assert go.big.NewFloat(0.5).Int64() == (0, go.big.Below)


def test_png(go, rng):
    picture, file = go.image.NewGray(go.image.Rect(0, 0, 4, 3)), io.BytesIO()
    picture.Pix = pixels = rng.integers(256, size=12, dtype="u1")
    go.png.Encode(file, picture)
    decoded = go.png.Decode(io.BytesIO(file.getvalue()))
    assert (type(decoded), decoded.Bounds()) == (go.image.Gray, picture.Bounds())
    assert pixels[9] == decoded.At(1, 2).Y
    with pytest.raises(go.png.FormatError) as caught:
        go.png.Decode(io.BytesIO(b"not a picture"))
    assert (pickled(caught.value).value, caught.value.Error()) == (
        "not a PNG file",
        str(caught.value),
    )


def test_gzip(go):
    file, text = io.BytesIO(), b"line\n" * 10_000
    with go.gzip.NewWriter(file) as writer:
        writer.Name = "name"
        assert writer.Write(text[:5]) + writer.write(text[5:]) == len(text)
    assert python_gzip.decompress(file.getvalue()) == text
    reader = go.gzip.NewReader(io.BytesIO(file.getvalue()))
    assert (reader.Name, reader.read(5), len(list(io.TextIOWrapper(reader)))) == (
        "name",
        text[:5],
        9999,
    )
    with pytest.raises(ValueError, match="changed argument p, which is read-only"):
        go.gzip.NewReader(io.BytesIO(file.getvalue())).Read(bytes(4))
    with pytest.raises(go.gzip.ErrHeader):
        go.gzip.NewReader(io.BytesIO(text))


def test_url_and_json(go):
    url = pickled(go.url.Parse("https://example.com/a?x=1&x=2"))
    assert (url.Host, url.Query(), url.Query().Get("x")) == ("example.com", {"x": ["1", "2"]}, "1")
    with pytest.raises(go.url.Error) as caught:
        go.url.Parse("%zz")
    assert (caught.value.Op, isinstance(caught.value, go.url.EscapeError)) == ("parse", True)
    assert bytes(go.json.Marshal({"a": [1, None, np.arange(2)]})) == b'{"a":[1,null,[0,1]]}'
    point = go.image.Point()
    go.json.NewDecoder(go.strings.NewReader('{"X": 3}')).Decode(point)
    assert point.X == 3


def test_strings_sort_and_slices(go):
    assert list(go.strings.SplitSeq("a,b", ",")) == go.strings.Fields(" a b ") == ["a", "b"]
    assert go.strings.NewReplacer("a", "b").Replace(go.strings.Map(lambda r: r + 1, "`")) == "b"
    scanner = go.bufio.NewScanner(io.BytesIO(b"a  b "))
    scanner.Split(go.bufio.ScanWords)  # whose nil token Python would turn into an empty one
    assert [scanner.Scan() and scanner.Text() for _ in range(3)] == ["a", "b", False]
    assert go.sort.Search(100, lambda i: i * i >= 50) == 8
    x = np.int16([3, 1, 2])
    go.slices.SortFunc(x, lambda a, b: b - a)
    assert (x.tolist(), go.slices.Index(["a", "b"], "b")) == ([3, 2, 1], 1)
    assert go.slices.Sorted(go.slices.Values(x)).tolist() == [1, 2, 3]


def test_time_list_and_sync(go):
    day = go.time.Date(2024, go.time.February, 29, 0, 0, 0, 0, go.time.UTC)
    assert day == dt.datetime(2024, 2, 29, tzinfo=dt.UTC)
    assert str(go.time.Time.Weekday(day)) == "Thursday"
    assert go.time.ParseDuration("2s") == 2 * go.time.Second
    assert next(go.time.After(1)) > day
    queue = go.list.New()
    assert queue.PushBack({"a": 1}) is queue.Front()
    assert (len(queue), queue.Front().Value) == (1, {"a": 1})
    group = go.sync.WaitGroup()
    group.Add(1)
    threading.Timer(0.05, group.Done).start()
    group.Wait()
