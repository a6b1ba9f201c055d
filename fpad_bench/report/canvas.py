"""What all figures share: style, colours, titles and files."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import matplotlib.style
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fpad_bench.report.tables import one_line

WIDTH = 8.5
_DPI = 120
_STYLE = {"text.parse_math": False, "font.size": 9, "axes.titlesize": 9, "pdf.fonttype": 42}
_GREY = "#777777"
_LONGEST_NAME = 56
_TITLE_COLUMNS = 115


class Picture(NamedTuple):
    """`name` is its path in the report, without a suffix."""

    name: str
    title: str
    png: bytes
    pdf: bytes

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.png": self.png, f"figures/{self.name}.pdf": self.pdf}


def picture(name: str, title: str, draw: Callable[[Figure], None]) -> Picture:
    """The same input gives the same bytes, whatever the user's own matplotlib settings."""
    style: Any = ["default", {**sns.axes_style("whitegrid"), "font.family": "DejaVu Sans"}, _STYLE]
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((WIDTH, 3.6), layout="constrained")
        figure.suptitle(textwrap.fill(one_line(title), _TITLE_COLUMNS, max_lines=4), fontsize=9)
        draw(figure)
        figure.savefig(png, format="png", dpi=_DPI)
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(name, title, png.getvalue(), pdf.getvalue())


def colours(names: Iterable[str]) -> dict[str, Any]:
    """By sorted name, so that figures of the same methods agree; blind is grey."""
    given = set(names)
    others = sorted(given - {"blind"})
    palette = sns.color_palette("colorblind" if len(others) < 8 else "husl", len(others))
    return dict.fromkeys(given & {"blind"}, _GREY) | dict(zip(others, palette, strict=True))


def legend(figure: Figure, colour_of: Mapping[str, Any]) -> None:
    labels = list(map(short, colour_of))
    columns = min(len(labels), 105 // (max(map(len, labels)) + 7))
    figure.set_figheight(figure.get_figheight() + 0.2 * (len(labels) // columns))
    patches = [Patch(color=colour) for colour in colour_of.values()]
    figure.legend(patches, labels, loc="outside lower center", ncols=columns, frameon=False)


def short(name: str) -> str:
    name, half = one_line(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
