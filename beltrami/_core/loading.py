"""Loads Python code and gives what it defines: a user's file or module, or one of our catalogues."""

import importlib
import inspect
import pkgutil
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from beltrami._core.errors import InputError, unknown_name


def declared_in(package: str) -> list[Any]:
    """Import every module of a package, and give all the values that they name."""
    modules = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    return [value for module in modules for value in vars(importlib.import_module(module.name)).values()]


def names_in(source: str) -> dict[str, Any]:
    """Run a file or import a module, and give the values that it defines, by name."""
    is_file = source.endswith(".py") or Path(source).is_file()
    sys.path.append(str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        if is_file:
            return runpy.run_path(source)
        module = importlib.import_module(source)
        return {name: getattr(module, name) for name in dir(module)}
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from None


def public_class(name: str, kind: str, base: type, but: type | None = None) -> Any:
    """Find an exported subclass that needs no arguments, by its name in lower case and with hyphens."""
    beltrami = importlib.import_module("beltrami")

    def is_offered(exported: str) -> bool:
        value = getattr(beltrami, exported)
        if not isinstance(value, type) or not issubclass(value, base) or inspect.isabstract(value):
            return False
        parameters = inspect.signature(value).parameters.values()
        return value is not but and all(part.default is not part.empty for part in parameters)

    word = name.strip().lower().replace("_", "-")
    exports = {
        re.sub(r"(?<=[a-z])(?=[A-Z])", "-", each).lower(): each for each in dir(beltrami) if each[0].isupper()
    }
    if word not in exports or not is_offered(exports[word]):  # only then is every export loaded
        raise unknown_name(kind, word, (known for known, exported in exports.items() if is_offered(exported)))
    return getattr(beltrami, exports[word])
