"""One look for every figure. The colours are also in present/brand.py, and in the styles and layouts of report/."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from analysis.assets import bundled
from analysis.present import formats
from analysis.present.brand import FONT, PLAIN, Look

INK, MUTED, RULE = "#1d2731", "#5b6770", "#dfe4e8"
# Matplotlib looks these two up in the colour cycle, where `styled` puts the firm's colours.
PRIMARY, ACCENT = "C0", "C1"
GREY = "#a9b2b9"
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")  # Okabe and Ito chose these for colour-blind readers.
DASHES = ("solid", "dashed", "dashdot", "dotted")
WIDTH, NARROW_WIDTH = 6.5, 3.6  # These are the widths in inches of the PDF's column and of a phone.
EDGE = 0.04  # A side with no labels has this margin, in inches.
POINTS_PER_INCH = 72
DENSE = 400  # More points than this are drawn as a picture inside the vector figure.
OTHER_SCRIPTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic",
    "Arial Unicode MS", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Droid Sans Fallback",
)  # fmt: skip


@cache
def _families(look: Look) -> list[str]:
    for path in (bundled() / "report" / "fonts").glob("*.ttf"):
        font_manager.fontManager.addfont(path)
    for font in look.font_files:
        (path := Path(_font_folder().name, sha256(font.content).hexdigest() + font.name)).write_bytes(font.content)
        entry = font_manager.ttfFontProperty(font_manager.get_font(path))
        font_manager.fontManager.ttflist.append(replace(entry, name=font.family))
    installed = set(font_manager.get_font_names())
    return [name for name in dict.fromkeys([look.font, FONT, "DejaVu Sans", *OTHER_SCRIPTS]) if name in installed]


@cache
def _font_folder() -> TemporaryDirectory:
    """Matplotlib reads a font only from a file. The folder goes when the process ends."""
    return TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True)


@contextmanager
def styled(narrow: bool = False, look: Look = PLAIN) -> Iterator[None]:
    settings = {
        "font.family": _families(look), "font.size": 9.5, "axes.titlesize": 10, "axes.titlelocation": "left",
        "text.parse_math": False, "text.color": look.ink, "axes.labelcolor": look.ink, "axes.edgecolor": GREY,
        "xtick.color": GREY, "ytick.color": GREY, "xtick.labelcolor": look.ink, "ytick.labelcolor": look.ink,
        "axes.prop_cycle": rcsetup.cycler(color=[look.primary, look.accent]),
        "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True,
        "grid.color": RULE, "grid.linewidth": 0.6, "legend.frameon": False, "legend.fontsize": 9,
        "text.hinting": "no_hinting", "svg.hashsalt": "housing-report", "savefig.dpi": 200,
        "figure.figsize": (NARROW_WIDTH if narrow else WIDTH, 1),
    }  # fmt: skip
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # The user's own matplotlibrc must not change our figures.
        matplotlib.rcParams.update(settings)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def is_narrow() -> bool:
    return bool(matplotlib.rcParams["figure.figsize"][0] == NARROW_WIDTH)


def new_figure(height: float) -> Figure:
    figure = Figure((NARROW_WIDTH if is_narrow() else WIDTH, height), dpi=POINTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)  # This canvas remembers the size of each text.
    return figure


def new_chart(height: float) -> tuple[Figure, Axes]:
    figure = new_figure(height)
    return figure, figure.subplots()


def lay_out(figure: Figure) -> None:
    """Fixes the layout now. Otherwise matplotlib would draw everything an extra time to find it."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
        for axes in figure.axes:
            axes.apply_aspect()


def fix_margins(figure: Figure, left: float, below: float, right: float = EDGE, above: float = EDGE) -> None:
    """In inches, for one panel whose labels are known. That spares the layout of a figure drawn for every home."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / width, below / height, 1 - right / width, 1 - above / height)
    figure.axes[0].apply_aspect()


def signed_percent(share: float) -> str:
    return "+" * int(round(share, 9) > 0) + formats.number(round(100 * share, 7)) + "%"


def to_svg(figure: Figure) -> bytes:
    lay_out(figure)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def wrapped(text: str, width: int, lines: int = 2) -> str:
    first, *_ = found = textwrap.wrap(text, width, max_lines=lines, placeholder="…") or [""]
    return f"{text[: width - 1]}…" if first == "…" else "\n".join(found)


def label_ticks(axis: Axis, show: Callable[[float], str], most: int = 6, integer: bool = False) -> None:
    axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(lambda value, _: show(value))


def round_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Round values for a log scale, as many as fit."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    if high < 3 * low:
        even = np.asarray(ticker.MaxNLocator(most - 1, steps=[1, 2, 5, 10]).tick_values(low, high))
        return even[(even >= low) & (even <= high)]
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
        ticks = np.outer(powers, steps).ravel()
        if len(ticks := ticks[(ticks >= low) & (ticks <= high)]) <= most:
            break
    return ticks[:: -(-len(ticks) // most) or 1]


def log_axis(axes: Axes, which: str, low: float, high: float, show: Callable[[float], str], most: int) -> None:
    low, high = low / 1.08, high * 1.08
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(ticker.FixedLocator(list(round_ticks(low, high, most))))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: show(value))


def dot_size(count: int) -> float:
    return float(np.clip(22 / count**0.27, 0.8, 5))


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, among: int, shape: str = "o") -> None:
    size, opacity = dot_size(among), float(np.clip(3.2 / among**0.23, 0.15, 0.85))
    axes.plot(x, y, shape, color=colour, markersize=size, markeredgewidth=0, alpha=opacity, rasterized=among > DENSE)


def legend(figure: Figure, entries: Sequence[tuple[Any, str]], columns: int | None = None, **options: Any) -> None:
    """Above the plot, where it can hide no data."""
    handles, labels = zip(*entries, strict=True)
    if is_narrow():
        columns = 1
        figure.set_figheight(figure.get_figheight() + 0.18 * (len(entries) - 1))
    figure.legend(handles, labels, loc="outside upper left", ncols=columns or len(entries), **options)


def marker(shape: str, colour: str, **options: Any) -> Line2D:
    return Line2D([], [], marker=shape, linestyle="", color=colour, **options)


def colour_bar(
    figure: Figure, axes: Axes, colours: ScalarMappable, label: str, ticks: ArrayLike, show: Callable[[float], str]
) -> None:
    side = "bottom" if is_narrow() else "right"
    bar = figure.colorbar(colours, ax=axes, label=label, location=side, shrink=0.85, aspect=22, pad=0.03)
    bar.set_ticks(list(np.asarray(ticks)), labels=[show(tick) for tick in np.asarray(ticks)])
    bar.minorticks_off()
    bar.outline.set_visible(False)
    if bar.solids:
        bar.solids.set(rasterized=False, edgecolor="face")
