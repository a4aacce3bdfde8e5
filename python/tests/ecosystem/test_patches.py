"""The private names of Dask and xarray that ndbridge relies on."""

import pkgutil
import warnings
from types import SimpleNamespace

import pytest

import ndbridge as nd
from ndbridge import _xarray
from ndbridge._dask import chunks, worker
from ndbridge._runtime import patching

pytest.importorskip("xarray")
pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

ADAPTERS = ["ArrayApiIndexingAdapter", "NdArrayLikeIndexingAdapter"]
METHODS = ["_oindex_set", "_vindex_get", "_vindex_set"]
NAMES = [
    *(f"xarray.core.indexing.{adapter}.{method}" for adapter in ADAPTERS for method in METHODS),
    "xarray.Variable._item_key_to_tuple",
    "dask.array.slicing.setitem",
    "dask.array.slicing.posify_index",
    "dask.array.dispatch.numel_lookup",
    "distributed.Worker._instances",
    "distributed.shuffle._core._mean_shard_size",
]


@pytest.fixture
def adapt_afresh(cpu, monkeypatch):
    """Returns a function that does what first meeting each library does, inside a worker."""
    a_worker = SimpleNamespace(memory_manager=SimpleNamespace(memory_limit=None))

    def adapt():
        nd.ones(1).__array_namespace__()
        chunks.register()
        worker.adapt()

    def forget():
        for once in (patching.find_private, patching.patch, _xarray.correct_xarray):
            once.cache_clear()

    for name in NAMES:  # so that the patches are undone afterwards
        owner, _, attribute = name.rpartition(".")
        monkeypatch.setattr(pkgutil.resolve_name(owner), attribute, pkgutil.resolve_name(name))
    monkeypatch.setattr(distributed.Worker, "_instances", [a_worker])
    forget()
    yield adapt
    forget()


def test_every_name_is_where_ndbridge_looks(adapt_afresh):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        adapt_afresh()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_moved_gives_one_warning(adapt_afresh, monkeypatch, name):
    owner, _, attribute = name.rpartition(".")
    owner = pkgutil.resolve_name(owner)
    for holder in getattr(owner, "__mro__", [owner]):
        if attribute in vars(holder):
            monkeypatch.delattr(holder, attribute)
    with pytest.warns(RuntimeWarning, match=f"has no {name}.*upgrade ndbridge") as caught:
        adapt_afresh()
        adapt_afresh()
    assert len(caught) == 1
