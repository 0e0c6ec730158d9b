"""Lists the public names for mkdocstrings, which reads source and cannot see what is loaded lazily."""

import beltrami


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace(
        "::: beltrami\n", "\n".join(f"::: beltrami.{name}\n" for name in beltrami.__all__)
    )
