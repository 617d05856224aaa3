"""What the maps and doors studies compare: one arm minus another, on the same seeds."""

from collections.abc import Iterator
from dataclasses import replace

from doomrot_kit.setups import Setup
from doomrot_kit.world.errand import LONG, SHORT
from doomrot_kit.world.hub import WORLDS

Comparisons = Iterator[tuple[str, tuple[Setup, Setup]]]

SHORT_ERRAND, LONG_ERRAND = (Setup("errand", steps=steps) for steps in (SHORT, LONG))
STILL, CHANGING = (Setup("hub", world=world) for world in WORLDS)


def of_policies(setup: Setup, pairs: list[tuple[str, str]]) -> Comparisons:
    for first, second in pairs:
        arms = replace(setup, policy=first), replace(setup, policy=second)
        yield f"{setup.condition}: {first} minus {second}", arms


def on_errands() -> Comparisons:
    on_both = [("map_only", "full"), ("both", "full"), ("trusting_map", "map_only")]
    on_both += [("stale_map", "map_only"), ("restart_with_map", "restart")]
    on_short = [("both_stale", "full"), ("misread_map", "map_only")]
    for errand, pairs in ((LONG_ERRAND, on_both), (SHORT_ERRAND, on_both + on_short)):
        yield from of_policies(errand, pairs)
        arms = replace(errand, filler="near-miss"), replace(errand, filler="plain")
        yield f"{errand.condition}: near-miss minus plain filler", arms


def in_the_hub() -> Comparisons:
    pairs = [("records", other) for other in ("successes", "traces", "flags", "permanent")]
    yield from of_policies(STILL, pairs)
    # In a still world a watcher never speaks, so there is nothing to test.
    pairs += [("flags_watched", "flags"), ("records_watched", "records")]
    yield from of_policies(CHANGING, [*pairs, ("records_watched", "flags_watched")])


COMPARISONS = {"errand": dict(on_errands()), "hub": dict(in_the_hub())}
MEASURES = {
    "errand": ("won", "wasted_turns", "tokens"),
    "hub": ("won", "repeat_knocks", "missed_reopening", "tokens"),
}


def planned_tests(task: str, *headlines: str) -> tuple[str, ...]:
    return (
        f"Headline, by a two-sided sign-flip test on per-seed differences, with alpha "
        f"{0.05 / len(headlines):g}: {'; '.join(headlines)}.",
        f"The same test on {', '.join(MEASURES[task])}, with Holm's correction within each "
        f"measure, for: {'; '.join(COMPARISONS[task])}.",
    )
