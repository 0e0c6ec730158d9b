"""Loads Python code and gives what it defines: a user's file or module, or one of our catalogues."""

import importlib
import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Any

from beltrami._core.errors import InputError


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
