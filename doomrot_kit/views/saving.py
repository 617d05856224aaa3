"""An episode saved as a web page or a GIF. Neither needs a network, a kernel or the engine."""

import io
import json
import textwrap
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from IPython.display import HTML
from markupsafe import Markup
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from doomrot_kit.context.errors import MissingFile
from doomrot_kit.core.episode import Episode, Turn
from doomrot_kit.views.film import Film, banner
from doomrot_kit.views.markup import STYLE, asset, joined, tag
from doomrot_kit.views.viewer import SCRIPT, reel_of
from doomrot_kit.views.window_panel import WindowView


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


WIDTH, VIEW_HEIGHT, CAPTION_HEIGHT = 512, 288, 112
FRAME_LIMIT = 90


def save_gif(episode: Episode, path: str | Path) -> None:
    film, pictures = Film.of(episode), []
    chosen = film.highlights(FRAME_LIMIT)
    for frame in chosen:
        turn = episode.log[film.turn_at(frame) - 1]
        window = WindowView.of(episode, turn.turn)
        caption = [turn.observation, f"{window.size}, {window.verdict[0]}", f"Reply: {turn.choice}"]
        if frame == len(film.frames) - 1:
            caption = [episode.ending, banner(episode.outcome, episode.win)[0]]
        pictures.append(captioned(film.frames[frame], caption))
    first, *rest = pictures
    first.save(path, "GIF", save_all=True, append_images=rest, duration=[*chosen.values()], loop=0)


def captioned(view: bytes | str, caption: list[str]) -> Image.Image:
    """Return a frame above its caption. A game with no camera has the caption alone."""
    top = VIEW_HEIGHT if isinstance(view, bytes) else 0
    picture = Image.new("RGB", (WIDTH, top + CAPTION_HEIGHT), "#14171c")
    if isinstance(view, bytes):
        picture.paste(Image.open(io.BytesIO(view)))
    text = "\n".join(textwrap.fill(line, 62, max_lines=2) for line in caption)
    font = ImageFont.truetype(findfont("DejaVu Sans"), 14)
    ImageDraw.Draw(picture).text((10, top + 8), text, "#e9edf2", font)
    return picture
