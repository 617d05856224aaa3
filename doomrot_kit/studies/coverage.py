"""What to say when the recorded model has no reply: what it does have, from the manifests."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from doomrot_kit.core.setup import Setup
from doomrot_kit.models.tokens import RECORDED_MODEL
from doomrot_kit.studies.comparisons import STANDARD
from doomrot_kit.studies.folder import planned_setups, shipped


def nearest_to(wanted: Setup) -> str:
    """Return a sentence or two that name the most similar game that is recorded."""
    manifests = [folder.manifest() for folder in shipped()]
    recorded = [
        setup
        for manifest in manifests
        if manifest["model"] == RECORDED_MODEL
        for setup in planned_setups(manifest)
        if setup.task == wanted.task and not setup.yardstick
    ]
    if not recorded:
        return f"{RECORDED_MODEL} has not played the task {wanted.task}."
    nearest = min(recorded, key=lambda setup: distance(setup, wanted))
    given = {k: v for k, v in nearest.settings.items() if v != STANDARD.get(k)}
    given["seed"] = nearest.seed
    served = serves(nearest, wanted)
    if not served:
        given["ask_on_approach"] = False
    call = ", ".join(f"{name}={value!r}" for name, value in given.items())
    alike = [s for s in recorded if kind_of(s) == kind_of(nearest) and serves(s, wanted) == served]
    return f"The nearest game that is: `{call}`. That policy is recorded {where(alike)}."


def serves(setup: Setup, wanted: Setup) -> bool:
    """Say whether the game has replies for the approach, if those are wanted."""
    return setup.ask_on_approach or not wanted.ask_on_approach


def kind_of(setup: Setup) -> dict[str, Any]:
    return setup.settings | {"budget": None}


def distance(setup: Setup, wanted: Setup) -> tuple[int, ...]:
    """Return how unlike they are: first by policy, then other settings, seed and budget."""
    ours, theirs = kind_of(setup), kind_of(wanted)
    return (
        setup.policy != wanted.policy,
        sum(ours.get(name) != theirs.get(name) for name in ours | theirs),
        abs(setup.seed - wanted.seed),
        abs((setup.budget or 0) - (wanted.budget or 0)),
        not serves(setup, wanted),
    )


def where(setups: list[Setup]) -> str:
    """Return words such as "on seeds 0-9 at 144, 168 tokens, and on seeds 100-129"."""
    budgets: dict[int, set[int]] = defaultdict(set)
    seeds: dict[str, list[int]] = defaultdict(list)
    for setup in setups:
        budgets[setup.seed] |= {setup.budget} if setup.budget else set()
    for seed, at in sorted(budgets.items()):
        seeds[f" at {spans(at)} tokens" if at else ""].append(seed)
    return ", and ".join(f"on seeds {spans(these)}{at}" for at, these in seeds.items())


def spans(numbers: Iterable[int]) -> str:
    runs = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    groups = [[number for _, number in run] for _, run in runs]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in groups)
