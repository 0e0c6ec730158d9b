"""The public surface is a promise. surface.txt may gain lines and optional arguments, and may lose nothing."""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

import typer

import beltrami as bt
import beltrami.testing.strategies
from beltrami.cli.app import app


def signature(function):
    """Without annotations, and without the values of defaults, which may get better."""
    bare = [
        part.replace(annotation=part.empty, default=part.empty if part.default is part.empty else ...)
        for part in inspect.signature(function).parameters.values()
        if part.name != "self"
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=")


def describe(name, value):
    if inspect.ismodule(value):
        for part, member in vars(value).items():
            if inspect.isfunction(member) and part[0] != "_" and member.__module__.startswith(value.__name__):
                yield from describe(f"{name}.{part}", member)
    elif not inspect.isclass(value):
        yield name + signature(value)
    elif issubclass(value, str | Exception):
        yield f"{name}: {', '.join(value) if issubclass(value, str) else value.__base__.__name__}"
    else:
        yield name + signature(value)
        fields = {part.name for part in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else ()
        for kind in (kind for kind in value.__mro__ if kind.__module__.startswith("beltrami")):
            for part, member in vars(kind).items():
                if part[0] != "_" and part not in fields and not part.endswith("_request"):
                    owner = kind.__name__ if kind.__name__ in bt.__all__ else name
                    callable_ = inspect.isfunction(member) or isinstance(member, classmethod)
                    yield f"{owner}.{part}{signature(getattr(value, part)) if callable_ else ''}"


def surface():
    names = {name: getattr(bt, name) for name in bt.__all__}
    names |= {"testing": beltrami.testing, "testing.strategies": beltrami.testing.strategies}
    lines = {line for name, value in names.items() for line in describe(name, value)}
    for name, command in typer.main.get_command(app).commands.items():
        lines.add(" ".join(["beltrami", name, *(flag for part in command.params for flag in part.opts)]))
    return sorted(lines)


def test_the_surface_is_the_one_promised():
    assert surface() == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_every_public_name_loads_by_itself():
    """In a new process, where no other import can have supplied it."""
    script = "import beltrami; print(len([getattr(beltrami, name) for name in ['judge', *beltrami.__all__]]))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert int(done.stdout) == 1 + len(bt.__all__)


def test_the_import_and_the_help_load_no_heavy_library():
    script = "import sys, beltrami.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "scipy", "numba", "sympy", "matplotlib"} & set(loaded.split()) == set()
