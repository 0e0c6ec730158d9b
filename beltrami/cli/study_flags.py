"""The flags that say how a study's figures and tables look."""

from typing import Annotated

from typer import Option

XAxis = Annotated[str | None, Option(help="Draw errors and take orders against N, spacing or width.")]
Guide = Annotated[list[float] | None, Option(help="A slope to draw beside the errors; may repeat.")]
GuideStyle = Annotated[str, Option(help="Draw such a slope as a line or a triangle.")]
FigureSize = Annotated[str | None, Option(help="Size the picture for a journal's column or page.")]
Booktabs = Annotated[bool, Option("--booktabs", help="Give a .tex table the rules of that package.")]
