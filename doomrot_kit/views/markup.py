"""HTML and SVG for the widgets. All text goes through `tag`, which escapes it, so it stays text."""

import traceback
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup, escape
from matplotlib.ticker import MaxNLocator

from doomrot_kit.context.errors import KitError
from doomrot_kit.paths import PACKAGE


def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


CSS = asset("widgets.css")
STYLE = Markup(f"<style>{CSS}</style>")


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """Return an HTML element, with its text escaped. Classes follow the name: `tag("p.note")`."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = (f' {key.replace("_", "-")}="{escape(value)}"' for key, value in attributes.items())
    start = Markup(f"<{name}{''.join(pairs)}>")
    return start if name == "img" else start + joined(*children) + Markup(f"</{name}>")


def joined(*children: object) -> Markup:
    # Half an emoji, as in a log that was cut short, could not be sent to the browser.
    return Markup("".join(map(escape, children)).encode(errors="replace").decode())


def panel(heading: str, *children: object, aside: object = "") -> Markup:
    return tag("section.panel", tag("header", tag("b", heading), " ", aside), *children)


def bar(share: float, tone: str = "plain") -> Markup:
    return tag("span.bar", tag(f"span.{tone}", style=f"width: {min(share, 1):.1%}"))


def probability_bars(shares: dict[str, float], tones: dict[str, str]) -> Markup:
    rows = (
        tag("li", tag("span", intent), " ", bar(share, tones.get(intent, "plain")), f"{share:.0%}")
        for intent, share in shares.items()
    )
    return tag("ul.bars", *rows)


def error_note(error: Exception) -> Markup:
    """Show the kit's advice as it is, and any other error with the learner's line."""
    if isinstance(error, KitError):
        return tag("p.error", error, role="alert")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
    where = f" (in {theirs[0].name}, line {theirs[0].lineno}: {theirs[0].line})" if theirs else ""
    return tag("p.error", f"{type(error).__name__}: {error}{where}", role="alert")


class Chart:
    """Each method gives a mark. Call the chart with the marks, to draw them on its axes."""

    def __init__(self, low: int, high: int, xlabel: str) -> None:
        self.low, self.high, self.xlabel = low, max(high, low + 1), xlabel
        ticks = MaxNLocator(5, integer=True).tick_values(self.low, self.high)
        self.ticks = [int(tick) for tick in ticks if self.low <= tick <= self.high]

    def __call__(self, *marks: Markup) -> Markup:
        axes = []
        for share in (0, 0.5, 1):
            label = tag("text", f"{share:.0%}", x=-5, y=self._y(share), dy=4, text_anchor="end")
            axes += [self.level(share, "grid"), label]
        for value in self.ticks:
            axes.append(tag("text", value, x=self._x(value), y="100%", dy=16, text_anchor="middle"))
        axes.append(tag("text", self.xlabel, x="50%", y="100%", dy=32, text_anchor="middle"))
        return tag("div.chart", tag("svg", *axes, *marks, aria_hidden="true"))

    def curve(self, points: Iterable[tuple[float, float]], style: str) -> Markup:
        line = tag(f"polyline.{style}", points=" ".join(f"{x},{1 - y:.3f}" for x, y in points))
        box = f"{self.low} 0 {self.high - self.low} 1"
        return tag("svg", line, viewBox=box, preserveAspectRatio="none")

    def dot(self, value: float, share: float) -> Markup:
        return tag("circle", cx=self._x(value), cy=self._y(share), r=4)

    def upright(self, value: float, style: str, low: float = 0, high: float = 1) -> Markup:
        x = self._x(value)
        return tag(f"line.{style}", x1=x, x2=x, y1=self._y(low), y2=self._y(high))

    def level(self, share: float, style: str) -> Markup:
        return tag(f"line.{style}", x1=0, x2="100%", y1=self._y(share), y2=self._y(share))

    def _x(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.2%}"

    def _y(self, share: float) -> str:
        return f"{1 - share:.2%}"


def key(style: str, *words: object) -> Markup:
    """Return a legend's entry, for a curve of this style."""
    return tag("li", tag("svg.sample", tag(f"polyline.{style}", points="0,5 22,5")), " ", *words)
