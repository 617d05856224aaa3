"""Draw the README's pictures from the shipped data."""

import matplotlib.pyplot as plt

from doomrot_kit import load, show
from doomrot_kit.paths import HOME
from doomrot_kit.show.gif import save_gif

ASSETS = HOME / "assets"

if __name__ == "__main__":
    rot = load("rot")
    save_gif(rot.episode("door-evict-144-seed0"), ASSETS / "viewer.gif")
    runs = load("every_budget").episodes.query("policy in ['evict', 'pin']")
    show.wins_by_budget(runs, "Wins at every budget, with the objective evicted and pinned")
    plt.savefig(ASSETS / "wins.png", dpi=150)
    studies = {"SmolLM3-3B": "confirmation", "Granite 3.3 2B": "confirmation_granite"}
    tables = {name: load(study).episodes for name, study in studies.items()}
    show.gap_by_model(tables, "Wins once the objective has been evicted")
    plt.savefig(ASSETS / "gap.png", dpi=150)
