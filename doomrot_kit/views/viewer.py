"""The replay viewer. The whole film is sent once, and viewer.js plays it in the browser."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import anywidget
import traitlets
from markupsafe import Markup

from doomrot_kit.core.episode import Episode, Turn
from doomrot_kit.doom.level import Level, Point
from doomrot_kit.views.film import Film, banner, floor_plan
from doomrot_kit.views.markup import CSS, asset, joined, panel, probability_bars, tag
from doomrot_kit.views.widgets import WithStill
from doomrot_kit.views.window_panel import WindowView, window_panel

MOST_FRAMES = 500  # about 7 MB
SCRIPT = asset("dom.js") + asset("viewer.js")


class Viewer(WithStill, anywidget.AnyWidget):
    _esm, _css = SCRIPT, CSS
    reel = traitlets.Dict().tag(sync=True)

    def still(self) -> Markup:
        return Markup(self.reel["screen"])


def replay(episode: Episode, turn: int = 1) -> Viewer:
    """Play and scrub through an episode, starting from `turn`."""
    viewer = Viewer(reel=reel_of(episode, turn))
    viewer.name = f"replay of {episode.setup.name}"
    return viewer


def reel_of(episode: Episode, turn: int = 1) -> dict[str, Any]:
    film, setup = Film.of(episode), episode.setup
    title = f"{setup.task} task · {setup.policy} · seed {setup.seed}"
    frames = [
        {"at": at, "turn": film.turn_at(at) - 1, "ms": ms}
        for at, ms in film.highlights(MOST_FRAMES).items()
    ]
    turns = [
        turn_panels(
            title,
            f"{episode.model} · {t.phase} · turn {t.turn} of {len(episode.log)}",
            choice_panel(t),
            WindowView.of(episode, t.turn),
        )
        for t in episode.log
    ]
    start = [frame["at"] for frame in frames].index(film.start_of(turn))
    ending = banner(episode.outcome, episode.win)
    views = dict(enumerate(film.frames))
    return make_reel(frames, views, turns, film.level, film.trail, ending, start)


def make_reel(
    frames: Sequence[Mapping[str, int]],
    views: Mapping[int, bytes | str],
    turns: Sequence[Markup],
    level: Level | None,
    trail: Sequence[Point],
    ending: tuple[str, str] | None,
    start: int,
) -> dict[str, Any]:
    """Return all that viewer.js needs. A frame has its place `at`, its `turn` and its `ms`."""
    distinct: dict[bytes | str, int] = {}  # a marine that waits sees the same for many frames
    frames = [{**f, "view": distinct.setdefault(views[f["at"]], len(distinct))} for f in frames]
    first = frames[start]
    words, tone = ending or ("", "plain")
    screen = tag(
        "div.screen",
        tag("div.turn", turns[first["turn"]]),
        tag(
            "div.view",
            tag("div.picture", as_html(views[first["at"]])),
            tag(f"b.banner.{tone}", words if start == len(frames) - 1 else "", role="status"),
        ),
        floor_plan(level.grid, trail[: first["at"] + 1], level) if level else "",
    )
    return {
        "screen": screen,
        "frames": frames,
        "start": start,
        "views": list(map(as_html, distinct)),
        "turns": turns,
        "trail": [[round(x, 2), round(y, 2)] for x, y in trail],
        "ending": words,
    }


def as_html(view: bytes | str) -> Markup:
    if isinstance(view, str):
        return tag("p", view)
    source = f"data:image/jpeg;base64,{base64.b64encode(view).decode()}"
    return tag("img", src=source, alt="What the marine sees", decoding="sync")


def turn_panels(title: str, status: str, choice: Markup, window: WindowView) -> Markup:
    return joined(
        tag("header", tag("b", title), " ", tag("span", status)),
        tag("div.choice", choice),
        tag("div.window", window_panel(window)),
    )


def choice_panel(turn: Turn) -> Markup:
    unusable = "" if turn.intent else f" ({turn.kind})"
    bars = probability_bars(turn.probabilities or {}, {turn.choice: "cool"})
    problems = (tag("p.bad", problem) for problem in turn.problems)
    caption = "probability" if turn.probabilities else ""
    return panel(f"Reply: “{turn.reply}”{unusable}", bars, *problems, aside=tag("span", caption))
