"""The report's figures."""

import array
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib import image

import beltrami as bt
from beltrami.convergence.claims.claim import Run
from beltrami.reporting import pages
from beltrami.reporting.results import Results


@pytest.mark.parametrize("x", [range(1, 4), array.array("d", [1, 2, 3]), np.float32([1, 2, 3])], ids=repr)
def test_a_series_of_any_kind_of_numbers_can_be_saved(x):
    panel = bt.Panel("", "", "", [bt.Series("", x, x, x, x)])
    (saved,) = json.loads(json.dumps(panel.to_dict()))["series"]
    assert [saved[part] for part in ("x", "y", "low", "high")] == [[1, 2, 3]] * 4


def test_a_series_keeps_its_numbers_when_the_array_is_used_again():
    y = np.array([1.0, 2.0])
    series = bt.Series("", [1, 2], y)
    y[:] = 0
    assert list(series.y) == [1, 2]


def test_figures_drawn_in_other_processes_go_to_their_own_claims(tmp_path, monkeypatch):
    def one(run):
        yield bt.judge.agrees("", 1, 1, 0.1)
        yield bt.Panel("", "", "", [bt.Series("", [1, 2], [3, 4])])

    def two(run):
        yield from [*one(run), *one(run)]

    monkeypatch.setattr(pages, "_FIGURES_A_PROCESS", 1)
    outcomes = [bt.claim("", rule="")(measure).decide() for measure in (one, two)]
    pages.write_pages(Results.of(Run(), outcomes, []), tmp_path, jobs=2)
    stems = [Path(tmp_path, "figures", name) for name in ("one", "two")]
    narrow, wide = (image.imread(stem.with_suffix(".png")).shape[1] for stem in stems)
    assert wide == 2 * narrow
    assert all(stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for stem in stems)
