"""What all figures share: a paper's sizes and type, and a style for each method."""

import io
import warnings
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from PIL import Image

from fpad_bench.report.tables import one_line

#: In inches, as in CVPR's two columns.
COLUMN_WIDTH, TEXT_WIDTH = 3.25, 6.875
PNG_DPI = 240
_TYPE = 9
_STYLE = {
    **dict.fromkeys(["font.size", "axes.titlesize", "axes.labelsize"], _TYPE),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], _TYPE - 1),
    # Like the Times of most papers, and three times as quick as DejaVu to embed.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "grid.linewidth": 0.5,
    "grid.color": "#E2E2E2",
    "axes.linewidth": 0.6,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "0.15"),
    **dict.fromkeys(["axes.grid", "axes.axisbelow", "patch.force_edgecolor"], True),
    **dict.fromkeys(["xtick.bottom", "ytick.left"], False),
    "axes.edgecolor": "0.8",
    "patch.edgecolor": "white",
    "lines.solid_capstyle": "round",
}
_LONGEST_NAME = 36
_LETTERS_AN_INCH = 20
_LEGEND_HANDLE_LETTERS = 6


class Style(NamedTuple):
    color: str
    marker: str


# Fixed, so that figures from different reports agree. The colours are Okabe and Ito's.
_BUILT_IN = {
    "blind": Style("#777777", "x"),
    "sliding-window": Style("#E69F00", "v"),
    "matching-network": Style("#56B4E9", "<"),
    "cdc": Style("#CC79A7", "D"),
    "fpad": Style("#D55E00", "s"),
    "fpad-plus": Style("#009E73", "P"),
    "dense": Style("#0072B2", "o"),
}
_PLAIN = Style("#000000", ".")
_OTHER_COLOURS = ("#000000", "#882255", "#999933", "#332288", "#8C510A")
_OTHER_MARKERS = "*^Xph>dH"


def styles_of(labels: Iterable[str]) -> dict[str, Style]:
    """A built-in method always has the same style. The others get theirs in the order given."""
    spare = (
        Style(_OTHER_COLOURS[n % len(_OTHER_COLOURS)], _OTHER_MARKERS[n % len(_OTHER_MARKERS)])
        for n in count()
    )
    return {label: _BUILT_IN.get(label) or next(spare) for label in dict.fromkeys(labels)}


class Canvas(Figure):
    """A figure without a title, one column wide until `set_size_inches` says otherwise."""

    def __init__(self, styles: Mapping[str, Style]) -> None:
        super().__init__((COLUMN_WIDTH, 2.1), layout="constrained")
        self._styles = styles

    def style(self, method: str) -> dict[str, Any]:
        """`color` and `marker`, for `plot` and `errorbar`."""
        return (self._styles.get(method) or _BUILT_IN.get(method, _PLAIN))._asdict()

    def method_legend(self, methods: Iterable[str]) -> None:
        self.legend_below({name: Line2D([], [], **self.style(name)) for name in methods})

    def colour_legend(self, colours: Mapping[str, Any]) -> None:
        self.legend_below({name: Patch(color=colour) for name, colour in colours.items()})

    def legend_below(self, handles: Mapping[str, Artist]) -> None:
        """The figure grows to hold it, so call this last."""
        labels = list(map(short, handles))
        room = int(self.get_figwidth() * _LETTERS_AN_INCH)
        columns = min(len(labels), max(room // (max(map(len, labels)) + _LEGEND_HANDLE_LETTERS), 1))
        self.set_figheight(self.get_figheight() + 0.15 * -(-len(labels) // columns) + 0.1)
        tight: dict[str, Any] = {"handlelength": 1.5, "handletextpad": 0.5, "columnspacing": 1}
        self.legend(
            handles.values(),
            labels,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            **tight,
        )


def figure_files(
    name: str, draw: Callable[[Canvas], None], styles: Mapping[str, Style]
) -> dict[str, bytes]:
    """The same input gives the same bytes, whatever the user's own matplotlib settings."""
    style: Any = ["default", _STYLE]
    pixels, png, pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Canvas(styles)
        draw(canvas)
        for text in canvas.findobj(Text):
            text.set_linespacing(1.05)
        canvas.savefig(pixels, format="tiff", dpi=PNG_DPI)
        canvas.set_layout_engine("none")
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    # A palette makes the file a third of the size.
    picture = Image.open(pixels).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    picture.save(png, "png", dpi=(PNG_DPI, PNG_DPI))
    return {f"figures/{name}.png": png.getvalue(), f"figures/{name}.pdf": pdf.getvalue()}


def short(name: str) -> str:
    name, half = one_line(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
