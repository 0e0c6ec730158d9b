"""Text in a file that a spreadsheet may open."""

import re


def inert(text: object) -> str:
    """Keep text that starts like a formula from being run as one."""
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\t\r]", str(text)) else str(text)
