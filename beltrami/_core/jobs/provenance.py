"""Which code is running: whose a module is, the hash of its source, and the versions of the libraries."""

import functools
import hashlib
import platform
import site
import sys
import sysconfig
import time
from enum import Enum, auto
from importlib import metadata
from pathlib import Path
from types import ModuleType

import psutil

_PACKAGE = Path(__file__).resolve().parents[2]
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "sympy", "mpmath", "numba", "scikit-learn")
_START_SLACK = 2.0  # seconds; the system gives the start of a process only to within a second


class Owner(Enum):
    """Whose code a module is."""

    US = auto()
    LIBRARY = auto()  # Python's own modules, and installed packages
    USER = auto()


def owner_of(module: ModuleType | None) -> Owner:
    """Tell whose a module is from where its file lies. Code that belongs to no module is the user's."""
    if module is None:
        return Owner.USER
    names = vars(module)
    if getattr(names.get("__spec__"), "origin", None) in ("built-in", "frozen"):
        return Owner.LIBRARY
    place = names.get("__file__") or next(iter(names.get("__path__", ())), None)
    return _owner_of_path(place) if place else Owner.USER


@functools.cache
def _owner_of_path(place: str) -> Owner:
    path = Path(place).resolve()
    if path.is_relative_to(_PACKAGE):
        return Owner.US
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    is_installed = any(path.is_relative_to(Path(folder).resolve()) for folder in folders)
    return Owner.LIBRARY if is_installed else Owner.USER


def state_of(module: ModuleType) -> list[str]:
    """Give a module's name, the version of its package, and the hash of its file if it has one."""
    package = sys.modules.get(module.__name__.partition(".")[0], module)
    file = Path(vars(module).get("__file__") or "")
    return [
        module.__name__,
        str(vars(package).get("__version__")),
        file_digest(file) if file.is_file() else "",
    ]


def file_digest(path: str | Path) -> str:
    """Hash a file's contents."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _source_files() -> dict[str, Path]:
    paths = sorted(path for path in _PACKAGE.rglob("*.py") if path.is_file())
    return {path.relative_to(_PACKAGE).as_posix(): path for path in paths}


@functools.cache
def source_digest() -> str:
    """Hash the package's source, which changes far more often than its version does."""
    lines = [f"{name} {file_digest(path)}" for name, path in _source_files().items()]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def source_was_edited() -> bool:
    """Tell whether our source changed after this process began, so that the code in memory may be older."""
    began = psutil.Process().create_time() + _START_SLACK
    try:
        changes = [path.stat().st_mtime for path in _source_files().values()]
    except OSError:
        return True
    now = time.time()  # a date in the future comes from another clock, and is no edit
    return any(began < change <= now for change in changes)


@functools.cache
def versions() -> dict[str, str]:
    """Give the versions of Python and of the libraries that compute for us."""
    libraries = {name: metadata.version(name) for name in _NUMERICAL_LIBRARIES}
    return {"python": platform.python_version(), **libraries}


def versions_of(estimator: object) -> dict[str, str]:
    """Give ``versions()``, and the versions of the packages that an estimator's own module has imported."""
    home = sys.modules.get(getattr(estimator, "__module__", None) or "")
    members = [home, *vars(home).values()] if home else []
    modules = [
        each.__name__ if isinstance(each, ModuleType) else getattr(each, "__module__", "") for each in members
    ]
    tops = {name.partition(".")[0] for name in modules if isinstance(name, str)}
    names = sorted({name for top in tops for name in _distributions().get(top, [])})
    return versions() | {name: metadata.version(name) for name in names}


_distributions = functools.cache(metadata.packages_distributions)
