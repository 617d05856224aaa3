"""The competence gate: a model that cannot win with its whole transcript shows nothing."""

from collections import defaultdict
from collections.abc import Sequence

from doomrot_kit.record import Episode

ON_EACH_TASK, ON_EACH_SIDE = 0.85, 0.80
SEEDS = 20


def shortfalls(pilot: Sequence[Episode]) -> list[str]:
    results: dict[tuple[str, float], list[bool]] = defaultdict(list)
    for episode in pilot:
        setup = episode.setup
        if episode.won is not None:
            name = setup.task if setup.condition == "standard" else setup.condition
            results[name, ON_EACH_TASK].append(episode.won)
            if setup.task in ("door", "signs"):
                results[f"exit {episode.answer}", ON_EACH_SIDE].append(episode.won)
    return [
        f"{name} {sum(wins)}/{len(wins)} (needs {needed:.0%})"
        for (name, needed), wins in sorted(results.items())
        if sum(wins) / len(wins) < needed
    ]


def verdict(pilot: Sequence[Episode]) -> str:
    seeds = len({episode.setup.seed for episode in pilot if episode.won is not None})
    partly = f", on {seeds} of its {SEEDS} seeds" if seeds < SEEDS else ""
    if not seeds:
        return "The competence gate has not been played."
    if failed := shortfalls(pilot):
        return (
            f"The model fails the competence gate{partly}: {', '.join(failed)}. It loses with its "
            "whole transcript, so its other losses cannot be put down to the window."
        )
    return f"The model passes the competence gate{partly}."
