"""HTML for the widgets. All text goes through `tag`, which escapes it, so it stays text."""

import traceback
from pathlib import Path

from markupsafe import Markup, escape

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
