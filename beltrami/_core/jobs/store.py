"""Finished cells in a folder, each under a key that holds all that its numbers depend on.

The key is a hash of the task's fingerprint, the user's label, our source, and the versions of the libraries.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from beltrami._core.errors import InputError, warn
from beltrami._core.jobs import provenance
from beltrami._core.jobs.fingerprint import fingerprint
from beltrami._core.saving import files

_NAME_LENGTH = 32  # hexadecimal digits of the key; the checksum covers all of it


class Store:
    """The cells of one batch of tasks, by number. A cell that has no key is neither saved nor taken."""

    def __init__(self, folder: str | Path, names: Sequence[object], label: str | None, resume: bool) -> None:
        self._folder = files.writable_folder(folder)
        self._keys: dict[int, str] = {}
        is_edited = provenance.source_was_edited()
        doubts = set()
        for number, taken in enumerate(map(fingerprint, names)):
            if is_edited:
                doubts.add("beltrami's source has changed since this process began")
            elif taken.is_foreign and not label:
                doubts.add("results of your own code are reused only under a label")
            elif taken.obstacle:
                doubts.add(f"your code holds something that cannot be pickled ({taken.obstacle})")
            else:
                ours = [provenance.source_digest(), provenance.versions()]
                self._keys[number] = _digest([taken.digest, label, ours])
        if resume or label:  # otherwise nobody counts on the cells
            for doubt in sorted(doubts):
                warn(f"{doubt}, so the cells are not saved, and are measured again")

    def load(self, number: int) -> Any:
        """Give a saved result, or None if there is none or it is not exactly what was saved under its key."""
        if (key := self._keys.get(number)) is None:
            return None
        try:
            cell = json.loads(self._path(key).read_bytes())
            return cell["result"] if cell["checksum"] == _digest([key, cell["result"]]) else None
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None

    def save(self, number: int, result: Any) -> None:
        """Write a result, with a checksum that ties it to its key."""
        if (key := self._keys.get(number)) is None or provenance.source_was_edited():
            return
        cell = {"checksum": _digest([key, result]), "result": result}
        try:
            files.write_atomically(self._path(key), json.dumps(cell))
        except InputError as error:  # which must not cost the run itself
            warn(f"{error}. No more cells are saved")
            self._keys.clear()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key[:_NAME_LENGTH]}.json"


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
