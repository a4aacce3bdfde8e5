"""Writes random programs of array operations, as Python source, and runs them.

A program is written by trying each statement on NumPy, which also gives the values that its
``read`` statements must see. Where ndbridge need not match NumPy's bits, as in ``exp``, the model
runs that one operation on the device, checks it against its bound, and goes on from that result.
So every later value is still compared bit for bit.
"""

import functools
import random
from dataclasses import dataclass

import numpy as np
from accuracy import assert_accurate
from matching import assert_gives, assert_same, outcome
from reference import IMPORTS_WRITABLE, NUMPY, export, reference

import ndbridge as nd

UNARY = "abs negative square sqrt floor ceil trunc sign isnan logical_not bitwise_invert"
BINARY = "add subtract multiply divide less equal greater_equal logical_and bitwise_xor"
BOUNDED_UNARY = "exp log sin cos tanh atan log1p expm1 reciprocal"
BOUNDED_BINARY = "maximum minimum hypot atan2 logaddexp floor_divide remainder"
FUNCTIONS = {
    name: arity
    for names, arity in [(UNARY, 1), (BOUNDED_UNARY, 1), (BINARY, 2), (BOUNDED_BINARY, 2)]
    for name in names.split()
}
_BOUNDED = {*BOUNDED_UNARY.split(), *BOUNDED_BINARY.split()}
_BOUNDED_IF_COMPLEX = {"abs", "square", "sqrt", "sign", "multiply", "divide"}


@dataclass
class Palette:
    """What a program may use."""

    extent: int
    statements: int
    dtypes: list[str]
    functions: list[str]
    exports: bool


class Unspecified(Exception):
    """A statement has no one right result, and is left out."""


def data(seed, shape, dtype):
    rng = np.random.default_rng(seed)
    real, imaginary = rng.normal(0, 5, (2, *shape))
    if dtype.startswith("complex"):
        return np.asarray(real + 1j * imaginary).astype(dtype)
    if dtype.startswith("float"):
        return np.asarray(real).astype(dtype)
    return np.asarray(real > 0 if dtype == "bool" else real.astype(np.int64)).astype(dtype)


def _for(x, dtype):
    """Return a value to convert, as a copy: NumPy mishandles some overlapping assignments."""
    x, dtype = np.array(x), np.dtype(dtype)
    if x.dtype.kind in "fc" and dtype.kind in "iu":
        info, real = np.iinfo(dtype), x.real.astype(np.float64)
        if not np.all((real >= info.min) & (real < info.max)):
            raise Unspecified
    return x


def _real(x):
    if np.iscomplexobj(x):
        raise Unspecified
    return x


_export_in_model = np.from_dlpack if IMPORTS_WRITABLE else np.ndarray.view


class _Model:
    """NumPy, with the device's bits where only a bound is promised."""

    def __init__(self, dtypes):
        self._dtypes = dtypes

    def __getattr__(self, name):
        return functools.partial(self._apply, name) if name in FUNCTIONS else getattr(np, name)

    def from_dlpack(self, x):
        if NUMPY < "2.1.0" and not x.flags.writeable:  # which NumPy 2.0 does not export
            return x.copy()
        return _export_in_model(x)

    def _apply(self, name, *operands):
        result, common = getattr(reference, name)(*operands), np.result_type(*operands)
        if result.dtype not in self._dtypes:
            raise Unspecified
        if name not in _BOUNDED and (common.kind != "c" or name not in _BOUNDED_IF_COMPLEX):
            return result
        hosts = [np.asarray(x, common if common.kind == "c" else result.dtype) for x in operands]
        if common.kind == "c" and not all(np.isfinite(x).all() for x in hosts):
            raise Unspecified
        result = getattr(nd, name)(*map(nd.asarray, hosts)).numpy()
        assert_accurate(name, hosts, result)
        return result


class Program:
    """Statements, each with NumPy's outcome: a value read, a class of error, or None."""

    def __init__(self, seed, palette, device_dtypes):
        self._random, self._palette = random.Random(seed), palette
        self._names, self._exports, self._made = [], [], 0
        self._model = {"xp": _Model(device_dtypes), "np": np, "data": data, "real": _real}
        self._model |= {"value": _for, "read": np.array, "export": _export_in_model}
        self._model["evaluate"] = lambda *arrays: None
        self._device_dtypes = device_dtypes
        self.steps = []

        writers = {
            self._create: 2,
            self._compute: 10,
            self._view: 4,
            self._stencil: 2,
            self._by_rows: 2,
            self._evaluate: 1,
            self._gather: 2,
            self._reduce: 2,
            self._assign: 4,
            self._scatter: 2,
            self._update: 4,
            self._delete: 3,
            self._read: 2,
            self._export: 2 * palette.exports,
        }
        while len(self.steps) < palette.statements:
            (write,) = self._random.choices(list(writers), list(writers.values()))
            try:
                self._create() if len(self._names) < 2 else write()
            except Unspecified:
                continue
        for name in self._random.sample(self._names, len(self._names)):
            self._add(f"read({name})")

    def run(self):
        """Run on the default device, and check every read and every error."""
        scope = {"xp": nd, "np": np, "data": data, "real": lambda x: x}
        scope |= {"value": lambda x, dtype: x, "read": nd.asarray, "export": export}
        scope["evaluate"] = nd.evaluate
        for count, (source, expected) in enumerate(self.steps, 1):
            try:
                if expected is None:
                    exec(source, scope)
                elif isinstance(expected, type):
                    assert_gives(expected, exec, source, scope)
                else:
                    assert_same(eval(source, scope), expected)
            except BaseException as error:
                error.add_note("\n".join(source for source, _ in self.steps[:count]))
                raise
        scope.clear()

    def _add(self, source, may_fail=True):
        expected = outcome(eval if source.startswith("read") else exec, source, self._model)
        if isinstance(expected, type) and not (may_fail and self._chance(0.1)):
            raise Unspecified
        self.steps.append((source, expected))
        return not isinstance(expected, type)

    def _define(self, source, names=None):
        value = outcome(eval, source, self._model)
        if not isinstance(value, type) and (
            value.dtype not in self._device_dtypes or value.size > 4 * self._palette.extent**2 + 99
        ):
            raise Unspecified
        if names is None and not isinstance(value, type) and value.ndim == 0:
            source = f"xp.asarray({source})"  # since an update rebinds a scalar
        self._made += 1
        name = f"v{self._made}"
        if self._add(f"{name} = {source}"):
            self._model[name] = np.asarray(self._model[name])
            (self._names if names is None else names).append(name)

    # Pieces of statements

    def _chance(self, probability):
        return self._random.random() < probability

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _name(self):
        """Favour recent values, which are the pending ones."""
        return self._pick(*self._names[-3:]) if self._chance(0.6) else self._pick(*self._names)

    def _value(self, source):
        value = outcome(eval, source, self._model)
        if isinstance(value, type) or value.dtype not in self._device_dtypes:
            raise Unspecified
        return value

    def _slice(self):
        return self._pick(":", ":", "::-1", "1:", ":-1", "::2", "1::2", "-2::-1", ":1", "2:1")

    def _key(self, name):
        items = [
            str(self._random.randrange(-extent, extent))
            if extent and self._chance(0.2)
            else self._slice()
            for extent in self._model[name].shape
        ]
        return ", ".join([*items[: self._random.randint(0, len(items))], "..."])

    def _fancy_key(self, name):
        shape = self._model[name].shape
        if not shape or self._chance(0.4):
            return f"real({self._operand(shape)}) > 0"
        axis = self._random.randrange(len(shape))
        count = self._pick(1, 3, shape[axis])
        indices = f"xp.asarray(data({self._made}, ({count},), 'int64')) % {max(shape[axis], 1)}"
        return ":, " * axis + indices + self._pick("", f" - {shape[axis]}")

    def _operand(self, shape=None, name=None):
        """Return a variable, perhaps through a view, that broadcasts to a shape."""
        for _ in range(20):
            base = name or self._name()
            views = ["", "", "", ".T", ".T", "[..., None]", f"[{self._key(base)}]"]
            source = base + self._pick(*views)
            found = self._value(source).shape
            if shape is None or outcome(np.broadcast_shapes, found, shape) == shape:
                return source
        raise Unspecified

    def _expression(self, depth, shape=None):
        if depth == 0:
            return self._operand(shape)
        first = self._expression(self._random.randrange(depth), shape)
        if self._chance(0.1):
            dtype = self._pick(*self._palette.dtypes)
            return f"value({first}, '{dtype}').astype('{dtype}')"
        name = self._pick(*self._palette.functions)
        if FUNCTIONS[name] == 1:
            return f"xp.{name}({first})"
        if shape is None:
            shape = self._value(first).shape
            if shape[1:] == (1,) and shape[0] <= self._palette.extent:  # an outer product
                shape = (*shape[:-1], self._palette.extent)
        if self._chance(0.3):
            second = self._pick("3", "2", "0.5", "1.25", "True")
        else:
            second = self._expression(self._random.randrange(depth), shape)
            if self._chance(0.15):
                return f"xp.where(real({self._operand(shape)}) > 0, {first}, {second})"
        return f"xp.{name}({self._pick(f'{first}, {second}', f'{second}, {first}')})"

    def _assigned(self, name, shape):
        if self._chance(0.2):
            return self._pick("0", "1", "7")
        own = self._chance(0.4)
        source = self._operand(shape, name) if own else self._expression(self._pick(0, 1, 2), shape)
        self._value(source)
        return f"value({source}, {name}.dtype)"

    # Statements

    def _create(self):
        n = self._palette.extent
        shape = self._pick((n, n), (n, n), (n, n), (n,), (n, 1), (2, n, n), ())
        dtype, order = self._pick(*self._palette.dtypes), self._pick("C", "C", "F")
        if self._chance(0.2):
            self._define(f"xp.full({shape}, {self._pick(0, 1)}, dtype='{dtype}', order='{order}')")
            return
        self._define(f"xp.asarray(data({self._made}, {shape}, '{dtype}'), order='{order}')")

    def _compute(self):
        self._define(self._expression(self._pick(1, 1, 2, 3, 4)))

    def _view(self):
        name = self._name()
        shape = self._model[name].shape
        views = [f"{name}.T", f"{name}[{self._key(name)}]", f"{name}[{self._key(name)}]"]
        views += [f"xp.broadcast_to({name}, (2, *{shape}))", f"{name}.real"]
        if shape and shape[-1] % 2 == 0:  # splitting an axis never needs a copy
            views.append(f"{name}.reshape({(*shape[:-1], 2, shape[-1] // 2)})")
        self._define(self._pick(*views))

    def _stencil(self):
        name = self._name()
        before = ":, " * self._random.randrange(max(self._model[name].ndim, 1))
        first, second = self._pick(("1:", ":-1"), ("::2", "1::2"), ("::-1", ":"))
        function = self._pick("xp.add", "xp.less")
        self._define(f"{function}({name}[{before}{first}], {name}[{before}{second}])")

    def _by_rows(self):
        source = self._expression(self._pick(0, 0, 1))
        whole = f"(real({source}) > 0).astype('float32')"
        total = f"xp.{self._pick('sum', 'max', 'min')}({whole}, axis=-1, keepdims=True)"
        if self._value(whole).ndim == 0:
            raise Unspecified
        share = f"xp.divide(xp.subtract({whole}, {total}), xp.add({total}, 2))"
        self._define(self._pick(share, f"xp.max({share}, axis=-1)"))

    def _evaluate(self):
        self._add(f"evaluate({self._name()}, {self._name()}, {self._name()})")

    def _gather(self):
        name = self._name()
        element = ", ".join(self._pick("0", "-1") for _ in self._model[name].shape) or "()"
        flat = f"xp.equal({name}, 0).reshape(-1)"
        self._define(
            self._pick(*[f"{name}[{self._fancy_key(name)}]"] * 3, f"{name}[{element}]", flat)
        )

    def _reduce(self):
        source = self._expression(self._pick(0, 1, 2))
        value = self._value(source)
        axis = self._pick(None, *range(value.ndim))
        # The order of a floating-point sum is open, so those here are of whole numbers.
        forms = ["xp.any({}, {})", "xp.argmax(real({}), {})", "xp.min(real({}), {}) + False"]
        forms.append("xp.sum((real({}) > 0).astype('float32'), {})")
        if value.dtype.kind in "biu":
            forms += ["xp.sum({}, {})", "xp.prod({}, {})"]
        self._define(
            self._pick(*forms).format(source, f"axis={axis}, keepdims={self._chance(0.5)}")
        )

    def _assign(self):
        name = self._name()
        target = f"{name}[{self._key(name)}]"
        self._add(f"{target} = {self._assigned(name, self._value(target).shape)}")

    def _scatter(self):
        name = self._name()
        target = f"{name}[{self._fancy_key(name)}]"
        shape = self._value(target).shape
        reversed_ = f"xp.flip({target})"
        self._add(f"{target} = {reversed_ if self._chance(0.3) else self._assigned(name, shape)}")

    def _update(self):
        name = self._name()
        target = self._pick(name, f"{name}[{self._key(name)}]", f"{name}[{self._fancy_key(name)}]")
        value = self._value(target)
        other = self._operand(value.shape, name if self._chance(0.5) else None)
        if self._chance(0.3):
            other = self._expression(1, value.shape)
        if not self._model[name].flags.writeable or (value.ndim == 0 and target != name):
            raise Unspecified
        if np.result_type(value, self._value(other)) not in self._device_dtypes:
            raise Unspecified
        symbols = "+-" if value.dtype.kind == "c" else "+-*/"
        # Where NumPy's 0-d array refuses a result, ours is rebound as NumPy's scalar is.
        self._add(f"{target} {self._pick(*symbols)}= {other}", may_fail=value.ndim > 0)

    def _delete(self):
        names = self._exports if self._exports and self._chance(0.3) else self._names
        name = self._pick(*names)
        self.steps.append((f"del {name}", None))
        names.remove(name)

    def _read(self):
        self._add(f"read({self._pick(*self._names, *self._exports)})")

    def _export(self):
        if not self._exports or self._chance(0.3):
            self._define(f"export({self._name()})", self._exports)
        elif self._chance(0.3):
            self._define(f"xp.from_dlpack({self._pick(*self._exports)})")
        else:
            name = self._pick(*self._exports)
            self._add(f"{name}[{self._key(name)}] = {self._pick(0, 1, 5)}")
