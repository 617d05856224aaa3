"""Draw the README's pictures from the shipped data. The GIF needs Chromium on the PATH."""

import io
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from playwright.sync_api import sync_playwright

from doomrot_kit import Episode, load, show
from doomrot_kit.paths import HOME
from doomrot_kit.views.film import Film

ASSETS = HOME / "assets"


def film_the_viewer(episode: Episode, file: Path) -> None:
    """Save screenshots of the real replay viewer as a GIF."""
    film, pictures = Film.of(episode), []
    in_viewer, chosen = list(film.highlights(500)), film.highlights(70)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        show.save_html(episode, html := Path(folder, "run.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(color_scheme="dark")
        page.goto(html.as_uri())
        for frame in chosen:
            nearest = min(in_viewer, key=lambda other: abs(other - frame))
            page.get_by_label("time").fill(str(in_viewer.index(nearest)))
            pictures.append(Image.open(io.BytesIO(page.locator(".screen").screenshot())))
    # One palette for all, so that whatever stands still is stored only once.
    palette = pictures[-1].convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (p.convert("RGB").quantize(palette=palette, dither=0) for p in pictures)
    first.save(file, save_all=True, append_images=rest, duration=[*chosen.values()], loop=0)


if __name__ == "__main__":
    film_the_viewer(load("rot").episode("door-evict-144-seed0"), ASSETS / "viewer.gif")
    studies = {
        "SmolLM3-3B": "confirmation",
        "Granite 3.3 2B": "confirmation_granite",
        "Granite 3.3 8B": "confirmation_8b",
    }
    tables = {name: load(study).episodes for name, study in studies.items()}
    show.gap_by_model(tables, "Wins once the objective has been evicted")
    plt.savefig(ASSETS / "gap.png", dpi=150)
