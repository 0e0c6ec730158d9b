"""Past a limit the refusal is quick and clear. It runs in a process that has little memory and little time."""

import inspect
import json
import subprocess
import sys

import pytest

CASES = {
    "function('x+' * 10**6 + 'x')": "at most 4000 characters",
    "function('sin(' * 150 + 'x' + ')' * 150)": "at most 30 levels",
    "function('(' * 1900 + 'x' + ')' * 1900)": "cannot read the formula",
    "function('-' * 3900 + 'x')": "formula",
    "function('9**9**9**9')": "too large",
    "function('(x + y)**101')": "exponents may reach 100",
    "function('exp(exp(exp(exp(exp(9)))))')": "not real and finite",
    "function('sqrt(' + '7' * 3000 + ')')": "not real and finite",
    "bt.Sphere(10**9)": "from 1 to 100",
    "bt.FlatTorus(10**9)": "dim must be",
    "bt.SpecialOrthogonal(10**4)": "from 2 to 6",
    "bt.Embedded(bt.Sphere(), 10**9)": "to 2000",
    "bt.Sphere().sample(10**11)": "GB of memory",
    "bt.Sphere().eigenvalues(10**12)": "to 2000",
    "bt.LocalPolynomial(7)": "from 2 to 6",
    "bt.LocalPolynomial(6, dim=40, neighbors=50).fit(np.eye(99))": "the limit is 2,000",
    "bt.study(bt.LocalPolynomial(), function('x'), replicates=10**12)": "replicates must be",
    "bt.study(bt.LocalPolynomial(), function('x'), sizes=[100, 10**8])": "GB of memory",
    "bt.Graph.from_points(bt.Sphere().sample(50_000, rng=0).points, radius=3)": "GB of memory",
    "bt.Graph.from_points(bt.Sphere().sample(50_000, rng=0).points, neighbors=40_000)": "GB of memory",
    "bt.Graph.from_points(np.r_[:200_000, np.linspace(0.1, 0.2, 8000)][:, None], radius=0.5)": "GB of memory",
    "bt.Graph.ambient(bt.Sphere().sample(50_000, rng=0).points)": "GB of memory",
    "read('a.pts', b'999999999999\\n1 2 3\\n4 5 6')": "promises 999,999,999,999",
    "read('a.off', b'OFF\\n999999999999 0 0\\n1 2 3')": "promises 999,999,999,999",
    "read('a.ply', PLY)": "promises 999,999,999,999",
    "read('a.pcd', b'FIELDS x\\nPOINTS 999999999999\\nDATA binary\\n')": "promises 999,999,999,999",
    "read('a.npy', npy((10**12, 3)))": "truncated",
    "read('a.csv', b'1,' * 10**6)": "the limit is 100,000",
    "read('a.csv', b'x,y\\n' + b'1' * 10**6 + b',2\\n')": "no finite number",
    "bt.Check.load(write('a.json', b'[' * 10**6))": "not JSON",
}


def attempt_all():
    import io
    import json
    import resource
    import sys
    from pathlib import Path

    import numpy as np
    import psutil

    import beltrami as bt

    def write(name, content):
        Path(name).write_bytes(content)
        return name

    def npy(shape):
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
        return file.getvalue()

    names = {"bt": bt, "np": np, "write": write, "npy": npy, "function": bt.Sphere().function}
    names["read"] = lambda name, content: bt.read_cloud(write(name, content))
    names["PLY"] = (
        b"ply\nformat binary_little_endian 1.0\nelement vertex 999999999999\nproperty float x\nend_header\n"
    )
    _ = bt.study, bt.read_cloud, bt.Check  # loads them
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (int(sum(psutil.Process().cpu_times()[:2])) + 60,) * 2)
    for case in json.load(sys.stdin):
        try:
            eval(case, names)
        except bt.InputError as error:
            sys.stdout.write(json.dumps([case, str(error)]) + "\n")


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    code, folder = inspect.getsource(attempt_all) + "attempt_all()", tmp_path_factory.mktemp("limits")
    done = subprocess.run(
        [sys.executable, "-c", code], input=json.dumps([*CASES]), text=True, capture_output=True, cwd=folder
    )
    assert done.returncode == 0, done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_each_limit_is_enforced(refusals):
    assert {
        case: refusals.get(case) for case, cause in CASES.items() if cause not in refusals.get(case, "")
    } == {}
    assert max(map(len, refusals.values())) < 400


@pytest.mark.parametrize(
    ("module", "line", "extra"),
    [
        ("laspy", "audit a.las", "beltrami[formats]"),
        ("pye57", "audit a.e57", "beltrami[formats]"),
        ("distributed", "converge --scheduler tcp://127.0.0.1:1", "beltrami[dask]"),
    ],
)
def test_a_missing_extra_is_named(run, monkeypatch, tmp_path, module, line, extra):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / line.split()[1]).write_text("something")
    status, _, err = run(line)
    assert (status, f"pip install '{extra}'" in err) == (2, True)
