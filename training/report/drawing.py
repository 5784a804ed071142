"""The look of every chart, and its way into a page.

A chart holds no user's text, so an axis that is named after a column gets its name in the HTML.
"""

import io
import re
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from giveortake.models.evaluation.verdict import rounded

Given = ParamSpec("Given")

INK, MUTED, RULE = "#1c2430", "#5b6675", "#e3e7ec"
BLUE, PALE, RED = "#1f62c4", "#b9d2f3", "#c8372d"
# Told apart with any colour vision. The first is for whatever is recommended.
LINES = (BLUE, "#d98a00", "#3c9d7c", "#8d6bb8")
# In a page each colour is a variable of report.css, so that charts follow a dark or high-contrast theme.
VARIABLES = {INK: "ink", MUTED: "muted", RULE: "rule", BLUE: "blue", PALE: "pale", RED: "red"}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "giveortake",
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": RULE,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
}
# In inches: narrow enough that the text is still legible when a phone shrinks the chart.
WIDTH, LEFT, RIGHT = 4.8, 0.62, 0.2


def chart(
    height: float = 3.0, top: float = 0.32, bottom: float = 0.48
) -> Callable[[Callable[Concatenate[Axes, Given], None]], Callable[Given, Markup]]:
    """Turn a function that draws on axes into one that returns SVG. Fixed margins save a layout pass."""

    def decorate(draw: Callable[Concatenate[Axes, Given], None]) -> Callable[Given, Markup]:
        @wraps(draw)
        def svg(*arguments: Given.args, **options: Given.kwargs) -> Markup:
            with matplotlib.style.context(["default", STYLE]):
                figure, text = Figure((WIDTH, height)), io.StringIO()
                box = (LEFT / WIDTH, bottom / height, 1 - (LEFT + RIGHT) / WIDTH, 1 - (top + bottom) / height)
                axes = figure.add_axes(box)
                axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
                axes.yaxis.set_major_formatter(lambda value, _: tick(value))
                draw(axes, *arguments, **options)
                _shorten(axes)
                figure.savefig(text, format="svg", transparent=True)
            inline = re.sub(
                r'^.*?(?=<svg)|<metadata>.*?</metadata>|(?<=<g) id="\w+\.?\w*"',
                "",
                text.getvalue(),
                flags=re.S,
            )
            for colour, name in VARIABLES.items():
                inline = inline.replace(f": {colour}", f": var(--{name})")
            return Markup(inline)

        return svg

    return decorate


def _shorten(axes: Axes) -> None:
    """Labels too long for the margin, as on a narrow range far from zero, count from the lowest one."""
    low, high = axes.get_ylim()
    marks = [mark for mark in axes.get_yticks() if low <= mark <= high]
    if low * high > 0 and max(len(rounded(mark, 12)) for mark in marks) > 7 and high - low < abs(high) / 50:
        axes.set_yticks(marks, [f"+{tick(float(f'{mark - marks[0]:.3g}'))}" for mark in marks])
        axes.set_ylabel(f"From {rounded(marks[0], 12)}")


def tick(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        # 12,345 is no shorter as 12.345k.
        if size <= abs(value) < 1e12 and abs(value) >= 1e4 and value % (size / 100) == 0:
            return rounded(value / size, 6) + suffix
    return rounded(value, 7)


def legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1.0), ncols=5, borderaxespad=0.1)
