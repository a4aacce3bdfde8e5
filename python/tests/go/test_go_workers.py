"""Go objects go to workers, and come back, like any Python object."""

import pytest
from go_support import ZOO, needs_go

pytestmark = needs_go

# The workers never call load: unpickling finds the library.
PROGRAM = """
import multiprocessing, sys
import ndbridge as nd

def grow(zoo, box):
    zoo.Grow(box, 1)
    return box, zoo.After(zoo.Red)

def with_multiprocessing(method):
    def run(function, *args):
        with multiprocessing.get_context(method).Pool(1) as pool:
            return pool.apply(function, args)
    return run

def with_joblib(function, *args):
    import joblib
    return joblib.Parallel(2)([joblib.delayed(function)(*args)])[0]

def check(run):
    zoo = nd.go.load(sys.argv[1])
    box, binary = zoo.Box(Size={"X": 2, "Y": 4}), zoo.NewBinary(7)
    grown, colour = run(grow, zoo, box)
    assert (type(grown), grown.Area(), box.Area()) == (zoo.Box, 12, 8)
    assert colour is zoo.Green
    assert run(binary.N) == run(zoo.Binary.N, binary) == 7
    everything = zoo.NewEverything()
    assert zoo.Equal(run(zoo.Echo, everything), everything)
    try:
        run(zoo.Parse)
    except zoo.ParseError as error:
        assert isinstance(error, zoo.ErrMissing) and error.Line == 3
    else:
        raise AssertionError
    return zoo, box

if __name__ == "__main__":
    if sys.argv[2] == "dask":
        import distributed
        options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
        with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
            zoo, box = check(lambda *call: client.submit(*call).result())
            assert client.submit(lambda b: zoo.Largest(b).Area(), client.scatter(box)).result() == 8
    elif sys.argv[2] == "joblib":
        zoo, box = check(with_joblib)
        assert with_joblib(lambda: zoo.Largest(box, zoo.Point()).Area()) == 8
    else:
        check(with_multiprocessing(sys.argv[2]))
"""


@pytest.mark.parametrize("workers", ["fork", "spawn", "joblib", "dask"])
def test_objects_functions_and_errors_travel(run_python, workers):
    if needed := {"joblib": "joblib", "dask": "distributed"}.get(workers):
        pytest.importorskip(needed)
    run_python(PROGRAM, ZOO, workers)
