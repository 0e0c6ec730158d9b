"""Cached machine code is never older than the sources that it was made from."""

import ast
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import beltrami
from beltrami._core.machine.compiled import compiled_sources

PACKAGE = Path(beltrami.__file__).parent
EXPONENTIATE = """
import numpy as np
from beltrami.estimators.gauss.tiles import _exponentiate

tile = np.array([[5.0]])
_exponentiate(tile, np.array([-1]))
print(tile[0, 0], len(_exponentiate.stats.cache_hits))
"""


def test_an_edit_to_a_helpers_file_alone_is_noticed(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "beltrami", ignore=shutil.ignore_patterns("__pycache__"))

    def answer_and_cache_hits():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        printed = subprocess.check_output([sys.executable, "-c", EXPONENTIATE], cwd=tmp_path, env=settings)
        return [float(number) for number in printed.split()]

    def edit(name, change):
        (copy / name).write_text(change((copy / name).read_text("utf-8")), "utf-8")

    assert answer_and_cache_hits() == pytest.approx([math.exp(-5), 0])
    edit("cli/app.py", lambda text: text + "# No loop depends on this file.\n")
    assert answer_and_cache_hits() == pytest.approx([math.exp(-5), 1])
    edit("estimators/gauss/terms.py", lambda text: text.replace("UNDERFLOW = 700.0", "UNDERFLOW = 3.0"))
    assert answer_and_cache_hits() == [0, 0]


def file_of(module, name):
    """Give the file that ``from module import name`` reads."""
    path = PACKAGE.parent.joinpath(*module.split("."))
    return (path / name if path.is_dir() else path).with_suffix(".py")


def files_read_by_loops(source):
    """Give the package's files from which the compiled functions of a module take a name."""
    module = ast.parse(source)
    origins = {
        name.asname or name.name: file_of(line.module, name.name)
        for line in module.body
        if isinstance(line, ast.ImportFrom) and line.module.startswith("beltrami")
        for name in line.names
    }
    loops = [
        function
        for function in ast.walk(module)
        if isinstance(function, ast.FunctionDef)
        and {"compiled", "inlined"} & set(map(ast.unparse, function.decorator_list))
    ]
    nodes = [node for loop in loops for statement in loop.body for node in ast.walk(statement)]
    return {origins[node.id] for node in nodes if isinstance(node, ast.Name) and node.id in origins}


def test_loops_take_helpers_and_constants_only_from_the_files_that_key_the_cache():
    sources = compiled_sources()
    read = set().union(*map(files_read_by_loops, sources.values()))
    assert PACKAGE / "estimators/gauss/terms.py" in read
    assert read - sources.keys() == set()
