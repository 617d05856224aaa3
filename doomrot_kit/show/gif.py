"""An episode as a GIF: the marine's view, with a caption. `save_html` shows the window too."""

import io
import textwrap
from pathlib import Path

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from doomrot_kit.core.episode import Episode
from doomrot_kit.show.film import Film, banner
from doomrot_kit.show.window_panel import WindowView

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
