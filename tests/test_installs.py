"""An install with no extras, in a new environment, works from an empty folder."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from beltrami.convergence import claims

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.release


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
    return next(folder.glob("beltrami-*.whl"))


def repository(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize(
    ("source", "names"), [(wheel, []), (repository, ["kernel-tail"])], ids=["wheel", "repository"]
)
def test_verify_runs(source, names, tmp_path):
    """Both install the same files, so one run of the whole catalogue is enough."""
    programs, empty = tmp_path / "environment/bin", tmp_path / "empty"
    venv.create(programs.parent, with_pip=True)
    subprocess.run([programs / "pip", "install", "-q", "--no-compile", source(tmp_path)], check=True)
    empty.mkdir()
    done = subprocess.run(
        [programs / "beltrami", "verify", *names, "--json"], cwd=empty, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    stored = json.loads((ROOT / "reports/results.json").read_text(encoding="utf-8"))["claims"]
    found = json.loads(done.stdout)["claims"]
    plain = {claim.id for claim in claims.select(names)}
    assert {c["id"]: c["verdict"] for c in found} == {
        c["id"]: c["verdict"] for c in stored if c["id"] in plain
    }
    assert (empty / "beltrami-report/index.html").stat().st_size > 50_000
    assert any(programs.parent.rglob("beltrami/py.typed"))
