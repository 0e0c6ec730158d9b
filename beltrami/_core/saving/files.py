"""Safe writing: a folder that is tried first, a file that is whole or absent, and text that is never run."""

import os
import re
import tempfile
import uuid
from pathlib import Path

from beltrami._core.errors import InputError


def writable_folder(folder: str | Path) -> Path:
    """Make a folder and try to write in it, so that a long run does not find out at its end."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in the folder {folder}: {error.strerror}") from None
    return Path(folder)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file beside its place and then rename it, so that a failure leaves the earlier one whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def inert(text: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", str(text)) else str(text)
