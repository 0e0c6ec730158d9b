"""Values that can give different numbers have different fingerprints, and equal values have the same."""

import functools
import importlib
import os
import subprocess
import sys
import threading
import types
import uuid
from dataclasses import dataclass

import numba
import numpy as np
import pytest
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

import beltrami as bt
from beltrami._core.jobs.fingerprint import fingerprint
from beltrami.convergence import claims


def defined(source, name="f"):
    """Each call names another file, as a notebook's cell does in each kernel."""
    scope = {}
    exec(compile(source, f"<cell {uuid.uuid4()}>", "exec"), scope)
    return scope[name]


def closure(factor):
    return lambda x: factor * x


def scale(x, factor):
    return factor * x


def module_with(factor):
    module = types.ModuleType("settings")
    module.FACTOR = factor
    return module


def cylinder(height):
    return bt.Parametrized(["cos(u)", "sin(u)", "v"], {"u": (0, "2*pi"), "v": (0, height)}, name="mine")


def long_array(middle):
    return np.concatenate([np.zeros(2000), [middle], np.zeros(2000)])  # its repr leaves the middle out


def cyclic(factor):
    items = [factor]
    items.append(items)
    return items


@dataclass
class Settings:
    factor: float


class Forgetful:
    def __init__(self, factor):
        self.factor = factor

    def __getstate__(self):
        return {}


class Slotted:
    __slots__ = ("factor",)

    def __init__(self, factor):
        self.factor = factor

    def apply(self, x):
        return self.factor * x


OURS = {
    "range of a named parametrisation": cylinder,
    "NumPy scalar": lambda k: bt.LocalPolynomial(neighbors=np.int64(20 * k)),
    "array": long_array,
    "last digit": lambda k: bt.PointCloudLaplacian(t=0.1 + k * 2e-17),
    "bound method": lambda k: bt.LocalPolynomial(coordinates=bt.Sphere(radius=k).log),
    "setting beside a bound method": lambda k: bt.LocalPolynomial(k + 1, coordinates=bt.Sphere().log),
    "nested estimator": lambda k: bt.Richardson(bt.DiffusionLaplacian(t=bt.Schedule(k, -0.2))),
    "formula": lambda k: bt.Sphere().function(f"abs(x)**3 + {k}*y"),
    "density": lambda k: bt.Sphere().density(f"{k + 1} + x"),
    "embedding": lambda k: bt.Embedded(bt.Sphere(), 5, seed=k),
}
FOREIGN = {
    "constant": lambda k: defined(f"def f(x): return {k} * x"),
    "operator": lambda k: defined(f"def f(x): return x {'+-'[k - 1]} x"),
    "default": lambda k: defined(f"def f(x, a={k}): return a * x"),
    "keyword default": lambda k: defined(f"def f(x, *, a={k}): return a * x"),
    "global": lambda k: defined(f"A = {k}\ndef f(x): return [A * y for y in x]"),
    "helper": lambda k: defined(f"def g(x): return {k} * x\ndef f(x): return g(x)"),
    "sentinel": lambda k: defined(f"A, B = object(), object()\ndef f(m={'AB'[k - 1]}): return m is A"),
    "method": lambda k: defined(f"class f:\n  def fit(self): return {k}")(),
    "inherited attribute": lambda k: defined(f"class Base: a = {k}\nclass f(Base): pass")(),
    "property": lambda k: defined(f"class f:\n  @property\n  def a(self): return {k}")(),
    "closure": closure,
    "array in a closure": lambda k: closure(long_array(k)),
    "sparse matrix": lambda k: closure(k * sparse.eye_array(3, format="csr")),
    "module": lambda k: closure(module_with(k)),
    "cycle": lambda k: closure(cyclic(k)),
    "library function": lambda k: closure([np.sin, np.cos][k - 1]),
    "partial": lambda k: functools.partial(scale, factor=k),
    "wrapper that takes our name": lambda k: functools.wraps(bt.study)(closure(k)),
    "library's decorator": lambda k: np.errstate(all="ignore")(closure(k)),
    "cached function": lambda k: functools.cache(closure(k)),
    "compiled function": lambda k: numba.njit(closure(k)),
    "dataclass": Settings,
    "enumeration": lambda k: defined(f"import enum\nclass f(enum.Enum): A = {k}").A,
    "abstract base": lambda k: defined(f"import abc\nclass f(abc.ABC): a = {k}")(),
    "call of super": lambda k: defined(f"class f:\n  def fit(self): return super().fit({k})")(),
    "order of a dictionary": lambda k: closure(dict.fromkeys(["ab", "ba"][k - 1])),
    "mask of an array": lambda k: closure(np.ma.masked_equal([1, 2], k)),
    "state of a generator": lambda k: closure(np.random.default_rng(k)),
    "library object": lambda k: closure(NearestNeighbors(n_neighbors=k)),
    "setting that a pickle drops": Forgetful,
    "bound method with slots": lambda k: Slotted(k).apply,
    "function in our estimator": lambda k: bt.LocalPolynomial(coordinates=closure(k)),
    "program": lambda k: bt.Program(f"{sys.executable} -c {k}"),
}


@pytest.mark.parametrize("name", [*OURS, *FOREIGN])
def test_a_difference_is_seen_and_a_copy_is_known(name):
    make = (OURS | FOREIGN)[name]
    first, again, other = (fingerprint(make(k)) for k in (1, 1, 2))
    assert first == again != other
    assert not first.obstacle
    assert first.is_foreign == (name in FOREIGN)


@pytest.mark.parametrize("make", [lambda: cylinder(1), bt.Torus, lambda: bt.Embedded(bt.Sphere(), 4)])
def test_use_changes_no_fingerprint(make):
    case = bt.Case(make(), functions=["x1*x3"], density="9 + x1")
    before = fingerprint(case)
    case.functions[0].laplacian(case.probe)
    assert fingerprint(case) == before


def test_it_does_not_matter_which_equal_values_are_shared():
    def make():
        return bt.Sphere(), tuple(range(3)), "ab".upper(), np.ones(2)

    assert fingerprint([make()] * 2) == fingerprint([make(), make()])


def test_a_module_is_known_by_its_file_and_by_what_is_in_memory(tmp_path, monkeypatch):
    path = tmp_path / "my_estimator.py"
    path.write_text("FACTOR = 1\ndef f(x): return FACTOR * x")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(path.stem)
    marks = [fingerprint(module.f)]
    module.FACTOR = 2
    marks.append(fingerprint(module.f))
    path.write_text("FACTOR = 3\ndef f(x): return FACTOR * x")  # which is what a worker would import
    marks.append(fingerprint(module.f))
    del sys.modules[path.stem]
    assert len(set(marks)) == 3


def test_state_that_cannot_be_read_is_named():
    assert "lock" in fingerprint([fingerprint(closure(threading.Lock()))]).obstacle


def test_every_claim_of_the_catalogue_can_be_saved():
    assert [claim.id for claim in claims.catalogue() if fingerprint(claim).is_foreign] == []


def test_a_program_is_known_by_the_files_that_it_names(tmp_path):
    script = tmp_path / "mine.py"
    program = bt.Program(f"{sys.executable} --script={script}")
    marks = []
    for text in ("one", "one", "two"):
        script.write_text(text)
        marks.append(fingerprint(program))
    assert marks[0] == marks[1] != marks[2]


def test_another_process_gives_the_same_fingerprints(capsys):
    """Its addresses and its caches differ, and so do the hashes that order a set of words."""
    script = f"""
import runpy
test = runpy.run_path({__file__!r})
values = [make(1) for make in (test["OURS"] | test["FOREIGN"]).values()]
for value in [*values, set("abcdefgh"), *test["claims"].catalogue()]:
    print(test["fingerprint"](value))
"""
    exec(script, {})
    here = capsys.readouterr().out.splitlines()
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert here == there.splitlines()
    assert there.count("obstacle=''") == len(here)
