"""Plots that tell their series apart by marker and line, so that they survive printing in grey."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from affront.studies.tables import Records, grouped

Draw = Callable[[Axes, Records], None]

_COLOURS = ("#1c2230", "#2456a6", "#c8551b", "#3b8a5a", "#8a5bb0", "#8c8c8c", "#b8932a")
_MARKERS = "osD^v<>PX*h"
_LINES = ("-", "--", ":", "-.")
_PANELS_PER_ROW = 3
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    # Users' names may hold dollar signs.
    "text.parse_math": False,
    # The same plot gives the same bytes, in fonts that publishers accept.
    "svg.hashsalt": "affront",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True, eq=False)
class Plot:
    """A panel for each table, under its title."""

    name: str
    caption: str
    draw: Draw
    panels: Mapping[str, Records]
    height: float = 3.0
    width: float = 3.9

    def data_address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.render("svg")).decode()

    def render(self, format: str) -> bytes:
        across = min(len(self.panels), _PANELS_PER_ROW)
        down = -(-len(self.panels) // across)
        content = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure((self.width * across, self.height * down), layout="constrained")
            for place, (title, rows) in enumerate(self.panels.items(), 1):
                self.draw(figure.add_subplot(down, across, place, title=_fitted(title)), rows)
            undated = {"Date" if format == "svg" else "CreationDate": None}
            figure.savefig(content, format=format, metadata=undated)
        return content.getvalue()


def panels_by(rows: Records, *columns: str) -> dict[str, Records]:
    return {
        ", ".join(
            f"task {v}" if c == "task" else v for c, v in zip(columns, values, strict=True)
        ): own
        for values, own in grouped(rows, columns).items()
    }


def height_for(panels: Mapping[str, Records], per_row: float = 0.26) -> float:
    return 1.1 + per_row * max(map(len, panels.values()), default=0)


def intervals(label: str, value: str, axis: str, zero: bool = False) -> Draw:
    """A line per row: its `value` as a dot, between `low` and `high`."""

    def draw(axes: Axes, rows: Records) -> None:
        places = range(len(rows))
        axes.hlines(places, [r["low"] for r in rows], [r["high"] for r in rows], _COLOURS[1])
        axes.plot([row[value] for row in rows], places, "o", color=_COLOURS[0], markersize=4)
        axes.set_yticks(places, [textwrap.fill(str(row[label]), 34) for row in rows])
        axes.set(xlabel=axis, ylim=(len(rows) - 0.5, -0.5))
        axes.locator_params("x", nbins=4)
        axes.grid(axis="x", color="0.9")
        if zero:
            axes.axvline(0, color="0.4", linewidth=0.8)

    return draw


def curves(series: str | None, x: str, axis: str, score: str) -> Draw:
    """The `score` with its interval against `x` on a log scale, a line for each of `series`."""

    def draw(axes: Axes, rows: Records) -> None:
        lines = grouped(sorted(rows, key=lambda row: row[x]), [series] if series else [])
        for (name, own), style in zip(sorted(lines.items()), _styles(), strict=False):
            xs, ys, low, high = (
                [row[key] for row in own] for key in (x, "macro_f1", "low", "high")
            )
            axes.plot(xs, ys, label=name[0] if name else None, **style)
            axes.vlines(xs, low, high, style["color"], alpha=0.5)
        ticks = sorted({row[x] for row in rows})
        # A File member costs nothing, and a log scale has no place for that.
        axes.set(xscale="log" if ticks[0] > 0 else "symlog", xlabel=axis, ylabel=score)
        ticks = ticks if len(ticks) <= 6 and series else [ticks[0], ticks[-1]]
        axes.set_xticks(ticks, [f"{tick:,.0f}" if tick >= 10 else f"{tick:.2g}" for tick in ticks])
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(axis="y", color="0.9")
        if series:
            axes.legend()

    return draw


def reliability_diagram(axes: Axes, rows: Records) -> None:
    axes.plot([0, 1], [0, 1], color="0.75", linewidth=0.8)
    for ((name,), own), style in zip(grouped(rows, ["class"]).items(), _styles(), strict=False):
        axes.plot(
            [row["given"] for row in own],
            [row["observed"] for row in own],
            label=_fitted(name),
            **style,
        )
    axes.set(xlabel="probability given", ylabel="share that had the class", aspect="equal")
    axes.set_anchor("N")
    _legend_below(axes)


def heat_map(down: str, across: str) -> Draw:
    """Macro-F1 in a cell for each value of the column `down` and each of `across`."""

    def draw(axes: Axes, rows: Records) -> None:
        ys, xs = (list(dict.fromkeys(row[key] for row in rows)) for key in (down, across))
        values = np.full((len(ys), len(xs)), np.nan)
        for row in rows:
            y, x = ys.index(row[down]), xs.index(row[across])
            values[y, x] = value = row["macro_f1"]
            colour = "white" if value > 0.68 else _COLOURS[0]
            axes.text(x, y, f"{value:.3f}", ha="center", va="center", color=colour)
        # One scale for every panel.
        axes.imshow(values, "Blues", vmin=0.3, vmax=0.9, aspect="auto")
        axes.set_yticks(range(len(ys)), [textwrap.fill(name, 18) for name in ys])
        axes.set_xticks(range(len(xs)), [textwrap.fill(name, 11) for name in xs])
        axes.set(ylabel="trained on", xlabel="tested on")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)

    return draw


def _fitted(name: object) -> str:
    return textwrap.fill(str(name), 34, max_lines=2, placeholder="…")


def _legend_below(axes: Axes) -> None:
    """Put the legend where it covers neither the curves nor the next panel."""
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.18), borderaxespad=0)


def _styles() -> Iterator[dict[str, Any]]:
    for colour, marker, line in zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_LINES)):
        yield {"color": colour, "marker": marker, "linestyle": line, "markersize": 4}
