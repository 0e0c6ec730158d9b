"""The fingerprint of a value: a hash of its pickle, and of the source files of the code that it holds.

The pickle is never loaded. It differs from cloudpickle's in two ways. It holds the user's functions, classes and
modules by their contents even where they could be imported, since the code in memory need not be that on disk.
And it leaves out what changes between two runs of one script, such as addresses and the order of a set.
"""

import functools
import hashlib
import io
import pickle
import sys
import types
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
import numpy as np
import sympy
from numba.extending import is_jitted

from beltrami._core.jobs.provenance import Owner, owner_of, state_of

_PROTOCOL = 4  # the last in which an object gives its state as plain data, and not as buffers
# The modules that a pickle names in order to rebuild containers, closures and methods.
_PLUMBING = frozenset({"builtins", "cloudpickle.cloudpickle", "copyreg", "functools"})
# The types of methods, of functions in C and the like, which cannot be imported by their own names.
_INTERPRETER_TYPES = frozenset(
    kind for kind in vars(types).values() if isinstance(kind, type) and kind.__module__ == "builtins"
)
# What Python notes in a class or a module for its own use. Some of it appears only once the class is used.
_BOOKKEEPING = frozenset(
    {"__dict__", "__weakref__", "__slotnames__", "__annotations__", "__annotate_func__", "__firstlineno__"}
    | {"__annotations_cache__", "__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "_abc_impl"}
    | {"__builtins__", "__cached__", "__loader__", "__path__", "__spec__", "__warningregistry__", "__doc__"}
)


@dataclass(frozen=True)
class Fingerprint:
    """A value's hash. As a part of a larger value, it stands for that value as it was when the hash was taken."""

    digest: str
    is_foreign: bool = False  # the value holds code that is not ours, which may read what no hash covers
    obstacle: str = ""  # why the value cannot be pickled; the digest then means nothing


class External(ABC):
    """An object of ours that runs the user's code outside Python."""

    @abstractmethod
    def traces(self) -> object:
        """Give what can be seen of that code, for the fingerprint."""


def fingerprint(value: object) -> Fingerprint:
    """Hash a value with its settings, its code, and the variables that its code reads."""
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(value)
        pickler.dump([state_of(module) for module in pickler.modules.values()])
    except Exception as error:  # the user's object may raise anything when it is asked for its state
        return Fingerprint("", is_foreign=True, obstacle=f"{type(error).__name__}: {error!s:.200}")
    return Fingerprint(hashlib.sha256(stream.getbuffer()).hexdigest(), pickler.is_foreign, pickler.obstacle)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the pickle, and notes the foreign modules whose code it meets."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, _PROTOCOL)
        self.modules: dict[str, ModuleType] = {}
        self.is_foreign = False
        self.obstacle = ""

    def persistent_id(self, value: Any) -> list[Any] | None:
        """Spell out an immutable value at each place, so that it does not matter which equal values are shared."""
        kind = type(value)
        if kind is str:
            return [b"str", value.encode(errors="surrogatepass")]
        if kind is tuple:
            return ["tuple", *value]
        if kind in (set, frozenset):
            return [kind, *sorted(value, key=repr)]
        if kind is CodeType:
            return _bytecode(value)
        if (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
            return ["array", joblib.hash(value, "sha1")]
        if isinstance(value, sympy.Basic):
            heads = dict.fromkeys(type(node) for node in sympy.preorder_traversal(value))
            users = [head for head in heads if not str(head.__module__).startswith("sympy.")]
            return ["formula", sympy.srepr(value), *users]
        if kind is Fingerprint:
            self.is_foreign |= value.is_foreign
            self.obstacle = self.obstacle or value.obstacle
        if isinstance(value, External):
            self.is_foreign = True
            return [kind, value.traces(), _attributes(value)]
        if _is_frozen_dataclass(kind) and owner_of(_module_of(kind)) is Owner.US:
            return [kind, _attributes(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        """Pickle code by its contents, and any other object as cloudpickle does."""
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return _record(value.__name__, _contents(value) if self._meet(value) is Owner.USER else None)
        if isinstance(value, functools.cached_property):  # which holds a lock
            return _record(type(value), value.func)
        if is_jitted(value):  # whose own pickle holds a random number
            return _record(type(value), value.py_func, value.targetoptions, repr(value.locals))
        return self._instance(value)

    def _class(self, kind: type) -> Any:
        """Give a library's class by its name, and the user's by its bases and contents."""
        if kind in _INTERPRETER_TYPES:
            return _record(kind.__name__)
        if self._meet(_module_of(kind)) is not Owner.USER and _is_importable(kind):
            return NotImplemented
        self.is_foreign = True
        return _record(kind.__qualname__, type(kind), kind.__bases__, _contents(kind))

    def _function(self, function: FunctionType) -> Any:
        """Give a function's code, defaults and closure, and for the user's also the globals that it names."""
        if _module_of(function) is cloudpickle.cloudpickle:  # a part of one of its recipes
            return NotImplemented
        scope = function.__globals__
        # Its module is that of its globals, since ``functools.wraps`` makes ``__module__`` name another.
        module = sys.modules.get(scope.get("__name__", ""))
        home = module if module and vars(module) is scope else None
        parts = (function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__)
        if self._meet(home) is not Owner.USER:
            return _record(home, *parts)
        variables = {name: scope[name] for name in _names_in(function.__code__) if name in scope}
        return _record(variables, vars(function), *parts)

    def _instance(self, value: Any) -> Any:
        """Give an object's own recipe for ``pickle``, with what that recipe may leave out."""
        reducer = self.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(_PROTOCOL)
        if isinstance(recipe, str):  # a mere name, as for a function in C or under ``functools.cache``
            return _record(recipe, type(value), _module_of(value), getattr(value, "__wrapped__", None))
        if owner_of(_module_of(type(value))) is not Owner.USER:
            return recipe
        # The user's ``__getstate__`` may drop a setting.
        return (*recipe[:2], (recipe[2:3], _attributes(value)), *recipe[3:5])

    def _meet(self, module: ModuleType | None) -> Owner:
        """Note that the value holds code from a module, and tell whose it is."""
        owner = owner_of(module)
        if owner is not Owner.US and getattr(module, "__name__", None) not in _PLUMBING:
            self.is_foreign = True
            # A script's own code is in the pickle, so that an edit elsewhere in the script costs no cell.
            if module and module.__name__ != "__main__":
                self.modules[module.__name__] = module
        return owner


def _record(*parts: object) -> tuple[Any, ...]:
    """Give a recipe for ``pickle`` that only holds these parts. As its state, they may refer back to it."""
    return object, (), parts


def _bytecode(code: CodeType) -> list[Any]:
    """Give a function's code without its file and its line numbers, which change with a notebook's kernel."""
    names = (code.co_qualname, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
    signature = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags)
    return ["code", code.co_code.hex(), code.co_exceptiontable.hex(), code.co_consts, names, signature]


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield the global names and attributes that code reads, with those of the functions inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _contents(namespace: type | ModuleType) -> dict[str, Any]:
    """Give what a class or a module defines."""
    return {name: item for name, item in sorted(vars(namespace).items()) if name not in _BOOKKEEPING}


def _attributes(value: object) -> dict[str, Any]:
    """Give an object's attributes, but for those that it has computed from the others and cached."""
    return {
        name: item
        for name, item in getattr(value, "__dict__", {}).items()
        if not isinstance(getattr(type(value), name, None), functools.cached_property)
    }


def _module_of(value: object) -> ModuleType | None:
    return sys.modules.get(getattr(value, "__module__", None) or "")


def _is_frozen_dataclass(kind: type) -> bool:
    return hasattr(kind, "__dataclass_params__") and bool(kind.__dataclass_params__.frozen)


def _is_importable(kind: type) -> bool:
    """Tell whether a class's name leads back to it, which is not so for a class that a function made."""
    try:
        pickle.dumps(kind)
    except (pickle.PicklingError, AttributeError):
        return False
    return True
