import pytest

from beltrami.cli.app import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return stop.value.code, *capsys.readouterr()

    return call
