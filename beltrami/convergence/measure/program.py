"""An estimator in any language, which exchanges files."""

import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from beltrami._core.errors import InputError
from beltrami._core.jobs.fingerprint import External
from beltrami._core.jobs.provenance import file_digest
from beltrami.convergence.measure.deadline import Deadline
from beltrami.convergence.measure.fit import Inputs
from beltrami.io.matrix import read_matrix
from beltrami.io.text import read_text


@dataclass(frozen=True, repr=False)
class Program(External):
    """A command line, which is split into words and run without a shell.

    ``{points}``, ``{values}``, ``{vectors}``, ``{normals}`` and ``{faces}`` stand for CSV files with no header, and
    ``{source}`` for a row number. Rows count from 0. The program writes a row for each point to ``{output}``, or
    prints them. With no ``{points}``, the points, what else the quantity takes, and the output are added in that order.
    For a derivative, a program with ``{points}`` but no values or vectors gives its matrix in the Matrix Market format.
    """

    command: str

    def __post_init__(self) -> None:
        if shutil.which(self._words[0]) is None:
            raise InputError(f"there is no program {self._words[0]!r} that can be run")

    @property
    def _words(self) -> list[str]:
        try:
            words = words_of(self.command, is_windows=os.name == "nt")
        except ValueError as error:
            raise InputError(f"cannot read the command: {error}") from None
        if not words:
            raise InputError("the command is empty")
        return words

    def takes(self, name: str) -> bool:
        """Whether the command has this placeholder."""
        return f"{{{name}}}" in self.command

    @property
    def takes_values(self) -> bool:
        return self.takes("values") or self.takes("vectors") or not self.takes("points")

    def traces(self) -> object:
        """Give the working folder, and the contents of the program and of every file that the command names."""
        pieces = [piece for word in self._words for piece in (word, *re.split(r"[\s=]", word))]
        paths = [shutil.which(self._words[0]), *pieces]
        return os.getcwd(), {path: file_digest(path) for path in paths if path and os.path.isfile(path)}

    def run(self, inputs: Inputs, gives_matrix: bool, time_limit: float | None) -> Any:
        """Write the inputs, run the command, and read its table or its matrix."""
        words = self._words
        if not self.takes("points"):
            words += [f"{{{name}}}" for name in (*inputs, "output") if not self.takes(name)]
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            for name, array in inputs.items():
                path = folder / f"{name}.csv"
                words = [
                    word.replace(f"{{{name}}}", str(path if np.ndim(array) else array)) for word in words
                ]
                np.savetxt(path, np.atleast_1d(array), "%.17g", ",")
            name = "output.mtx" if gives_matrix else "output.csv"  # SciPy adds .mtx to any other name
            answer = folder / (name if "{output}" in " ".join(words) else "printed")
            self._execute([word.replace("{output}", str(answer)) for word in words], folder, time_limit)
            if not answer.exists():
                raise InputError("the program wrote no output")
            if gives_matrix:
                return read_matrix(answer.read_bytes(), len(inputs["points"]))
            table = read_text(answer.read_bytes(), ".")
        return table.numbers(range(len(table.columns)), gaps=True)

    def _execute(self, words: list[str], folder: Path, time_limit: float | None) -> None:
        with (folder / "printed").open("wb") as printed, (folder / "errors").open("wb") as errors:
            process = psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=printed, stderr=errors)
            deadline = Deadline(time_limit or math.inf, lambda: _cpu_seconds_of(process))
            try:
                if not deadline.wait(lambda seconds: _has_ended(process, seconds)):
                    raise TimeoutError
                status = process.wait()
            finally:
                with suppress(psutil.NoSuchProcess):
                    for each in [*process.children(recursive=True), process]:
                        each.kill()
                    process.wait()
        if status:
            said = (folder / "errors").read_text(errors="replace").strip()[-200:]
            raise InputError(f"the program ended with status {status}: {said or 'it said nothing'}")

    def __repr__(self) -> str:
        return self.command


def _has_ended(process: psutil.Process, seconds: float) -> bool:
    try:
        process.wait(seconds)
    except psutil.TimeoutExpired:
        return False
    return True


def _cpu_seconds_of(process: psutil.Process) -> float:
    """Give the CPU time of a running program and of all that it has started."""
    total = 0.0
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            times = each.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def words_of(command: str, is_windows: bool) -> list[str]:
    """Split a command line. On Windows a backslash belongs to its path, and only double quotes hold words together."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if is_windows:
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)
