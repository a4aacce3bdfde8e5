"""What a release stores and offers. Run with a release installed, it writes its golden files."""

import functools
import inspect
import io
import json
import pickle
import pkgutil

import numpy as np
from samples import DTYPES, GOLDEN, MEMORY_KINDS, VIEWS, Tagged, sample

import ndbridge as nd

PROTOCOLS = [0, 2, 5]
SOURCE = "__kernel void twice(__global float *x) { x[get_global_id(0)] *= 2; }"
#: Those of shared's names that are its own. The rest are whatever NumPy has.
SHARED = ["asarray", "empty", "empty_like", "ndarray", "ones", "ones_like", "zeros", "zeros_like"]


class Slotted(nd.Array):
    """The golden pickles name this class and this module."""

    __slots__ = ("itself", "unit")


def values():
    """Returns one of each kind of object that pickles, made on cpu."""
    block = nd.asarray(sample((2, 3, 4)))
    square = nd.asarray([[2.0, 0.0], [0.0, 1.0]])
    repeats = nd.asarray([3, 1, 3])
    slotted = Slotted([1, 2])
    slotted.unit, slotted.itself = "m", slotted
    errors = [nd.BuildError, nd.TransferError, nd.TransferWarning, nd.UnsupportedError]
    return {
        **{f"array of {dtype}": nd.asarray(sample((3,), dtype)) for dtype in DTYPES},
        **{f"{name} view": view(block) for name, view in VIEWS.items()},
        **{f"{kind} memory": nd.asarray([1, 2], memory_kind=kind) for kind in MEMORY_KINDS},
        "broadcast view": nd.broadcast_to(repeats, (2, 3)),
        "pending result": block * 2,
        "element": block[1, 1, 1],
        "sum": block.sum(),
        "subclass": Tagged([1, 2], ["a"]),
        "subclass with slots": slotted,
        "shared array": nd.shared.asarray(sample((2, 3))),
        "shared view": nd.shared.asarray(sample((2, 3))).T,
        "device": nd.Device("cpu"),
        "single-precision device": nd.Device("cpu", fp64=False),
        "stats": type(nd.stats())(*range(8)),
        "flags": block.T.flags,
        "flat": repeats.flat,
        "iterator": iter(repeats),
        "bound method": repeats.sum,
        "partial": functools.partial(nd.add, repeats),
        "kernel": nd.Kernel(SOURCE, "twice"),
        "finfo": nd.finfo("f4"),
        "iinfo": nd.iinfo("i2"),
        "namespace info": nd.__array_namespace_info__(),
        "unique_all": nd.unique_all(repeats),
        "unique_counts": nd.unique_counts(repeats),
        "unique_inverse": nd.unique_inverse(repeats),
        "eigh": nd.linalg.eigh(square),
        "qr": nd.linalg.qr(square),
        "slogdet": nd.linalg.slogdet(square),
        "svd": nd.linalg.svd(square),
        **{error.__name__: error("why") for error in [*errors, nd.go.GoError]},
    }


def public_objects():
    """Returns every public object, by the name that pkgutil.resolve_name takes."""
    a = nd.ones(1)
    found = {f"ndbridge.shared:{name}": getattr(nd.shared, name) for name in SHARED}
    for module in (nd, nd.fft, nd.go, nd.linalg):
        found |= {f"{module.__name__}:{name}": getattr(module, name) for name in module.__all__}
    classes = {f"ndbridge:{cls.__name__}": cls for cls in (nd.Array, nd.Device, nd.Kernel)}
    classes |= {name: type(make(a)) for name, make in UNNAMED.items()}
    for prefix, cls in classes.items():
        for name in dir(cls):
            ours = any(name in vars(base) for base in cls.__mro__ if "ndbridge" in base.__module__)
            protocol = name.endswith("__") and callable(getattr(cls, name))
            if ours and (protocol or not name.startswith("_")):
                found[f"{prefix}.{name}"] = getattr(cls, name)
    return found


def _archive(a):
    file = io.BytesIO()
    nd.savez(file, a)
    file.seek(0)
    return nd.load(file)


#: Public objects whose classes have no public name.
UNNAMED = {
    "flags": lambda a: a.flags,
    "flat": lambda a: a.flat,
    "archive": _archive,
    "info": lambda a: nd.__array_namespace_info__(),
}


def look_up(name):
    prefix, _, member = name.partition(".")
    if prefix in UNNAMED:
        return getattr(type(UNNAMED[prefix](nd.ones(1))), member)
    return pkgutil.resolve_name(name)


def parameters(function):
    """Returns each parameter's name, kind and default, or None if it has no signature."""
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [p.name, p.kind.name, None if p.default is p.empty else _shown(p.default)] for p in listed
    ]


def _shown(default):
    return "<object>" if type(default) is object else repr(default)


def pickled_names():
    """Returns the pickle of each function and class, all of which pickle by name."""
    from ndbridge._dask import backend, chunks

    named = {name: value for name, value in public_objects().items() if ":" in name}
    for name in ("sum", "add", "add.reduce", "linalg", "linalg.norm", "r_"):
        named[f"ndbridge.shared:{name}"] = pkgutil.resolve_name(f"ndbridge.shared:{name}")
    # A pickled Dask graph holds these.
    for task in (backend._range_chunk, chunks.percentile, chunks.count_elements):
        named[f"dask task {task.__name__}"] = task
    pickles = {}
    for name, value in named.items():
        if callable(value) or name.startswith("ndbridge.shared"):
            try:
                pickles[name] = pickle.dumps(value, 4)
            except (pickle.PicklingError, AttributeError, TypeError):
                continue
    return pickles


def write(folder):
    folder.mkdir()
    for protocol in PROTOCOLS:
        pickles = {}
        for name, value in values().items():
            try:
                pickles[name] = pickle.dumps(value, protocol)
            except TypeError:
                assert protocol < 2, name  # which refuses slots
        (folder / f"values-protocol{protocol}.pickle").write_bytes(pickle.dumps(pickles))
    (folder / "names.pickle").write_bytes(pickle.dumps(pickled_names()))

    buffers = []
    arrays = [nd.asarray(sample((2, 3))).T, nd.shared.asarray(sample((4,), "i2"))]
    pickled = pickle.dumps(arrays, 5, buffer_callback=buffers.append)
    parts = (pickled, [bytes(buffer.raw()) for buffer in buffers])
    (folder / "out-of-band.pickle").write_bytes(pickle.dumps(parts))

    rows = [json.dumps([name, parameters(v)]) for name, v in sorted(public_objects().items())]
    (folder / "api.jsonl").write_text("\n".join(rows) + "\n")

    with open(folder / "dtypes.npy", "wb") as file:
        for dtype in DTYPES:
            nd.save(file, nd.asarray(sample((2, 3), dtype)).T)
    nd.savez_compressed(folder / "host.npz", np.arange(3, dtype=">i4"), **{"a/é": [1.5]})


if __name__ == "__main__":
    import released

    with nd.default_device("cpu"):
        released.write(GOLDEN / nd.__version__)
