"""The widgets in a plain web page, which needs no network, kernel or engine."""

import json
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from IPython.display import HTML
from markupsafe import Markup

from doomrot_kit.context.errors import MissingFile
from doomrot_kit.core.episode import Episode, Turn
from doomrot_kit.show.markup import STYLE, asset, joined, tag
from doomrot_kit.show.viewer import SCRIPT, reel_of


def save_html(episode: Episode, path: str | Path) -> HTML:
    """Save one web page with the replay and every prompt and reply, and return a link to it."""
    file = Path(path).expanduser()
    if not file.parent.is_dir():
        raise MissingFile(f"There is no folder {str(file.parent)!r}. Make it, or name another.")
    reel, title = reel_of(episode), f"{episode.setup.name}, {episode.model}"
    viewer = embedded(SCRIPT, {"reel": reel}, reel["screen"])
    turns = (*map(as_details, episode.log), tag("p", episode.ending))
    page = web_page(title, joined(tag("h1", title), viewer, *turns))
    file.write_text(page, encoding="utf-8")
    return HTML(str(tag("a", f"Download {path}", href=quote(str(path)), download=Path(path).name)))


def web_page(title: str, body: Markup, style: str = "") -> str:
    return Template(asset("page.html")).substitute(
        title=joined(title), style=STYLE + tag("style", Markup(style)), body=body
    )


def embedded(script: str, state: Mapping[str, Any], still: Markup) -> Markup:
    """Return HTML that runs a widget's script on its state, or shows the still if it cannot."""
    name = f"widget-{uuid4().hex}"
    data = json.dumps(state).replace("<", "\\u003c")  # so that no text can end the script
    start = f"{script}{asset('standalone.js')}start(document.getElementById('{name}'), {data});"
    return joined(
        tag("div", tag("div.doomrot", still), id=name), tag("script", Markup(start), type="module")
    )


def as_details(turn: Turn) -> Markup:
    gone = "" if turn.objective_visible else ", objective gone"
    heading = f"{turn.observation} → {turn.choice} ({turn.prompt_tokens} tokens{gone})"
    text = "\n\n".join([turn.prompt, f"Reply: {turn.reply}", *turn.problems])
    return tag("details", tag("summary", heading), tag("pre", text))
