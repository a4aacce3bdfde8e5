"""One interface over ndbridge and the libraries that it is measured against."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Contender

#: Takes a namespace, then its arrays.
Formula = Callable[..., Any]


@dataclass(frozen=True)
class Library:
    name: str
    xp: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait: Callable[[Any], object]

    def finished(self, array: Any) -> Any:
        self.wait(array)
        return array


NDBRIDGE = Library(OURS, nd, nd.asarray, np.asarray, nd.evaluate)
NUMPY = Library("NumPy", np, np.array, np.array, lambda _: None)


def _cupy() -> Library:
    cupy = importlib.import_module("cupy")
    synchronize = cupy.cuda.runtime.deviceSynchronize
    return Library("CuPy", cupy, cupy.asarray, cupy.asnumpy, lambda _: synchronize())


def _torch() -> Library:
    torch = importlib.import_module("torch")
    return Library(
        "PyTorch",
        torch,
        lambda h: torch.from_numpy(h).cuda(),
        lambda a: a.cpu().numpy(),
        lambda _: torch.cuda.synchronize(),
    )


def _jax() -> Library:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = importlib.import_module("jax")
    # JAX keeps the host copy of an array, so download a new array each time.
    return Library(
        "JAX", jax.numpy, jax.device_put, lambda a: np.asarray(a.copy()), jax.block_until_ready
    )


#: Each imports its library.
GPU_PEERS = {"CuPy": _cupy, "PyTorch": _torch, "JAX": _jax}


def gpu_peers() -> dict[str, Library]:
    """Return the GPU libraries that are installed."""
    peers = {}
    for name, load in GPU_PEERS.items():
        with suppress(ImportError):
            peers[name] = load()
    return peers


def contender(library: Library, formula: Formula, hosts: tuple[Any, ...]) -> Contender:
    xp, wait, arrays = library.xp, library.wait, [library.upload(host) for host in hosts]

    def run() -> Any:
        result = formula(xp, *arrays)
        wait(result)
        return result

    return run


def to_host(result: Any) -> Any:
    """Return any library's array as NumPy's."""
    if hasattr(result, "cpu"):
        return result.cpu().numpy()
    return result.get() if hasattr(result, "get") else np.asarray(result)


def random_floats(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).random(shape, np.float32)
