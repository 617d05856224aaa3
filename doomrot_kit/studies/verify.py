"""Replay a run from its seeds and recorded replies, and list whatever differs from the record."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from doomrot_kit.calls import Request, digest
from doomrot_kit.episode import run_episode
from doomrot_kit.errors import KitError
from doomrot_kit.models.recorded import Recorded
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.record import Episode
from doomrot_kit.studies.folder import RunFolder
from doomrot_kit.studies.manifest import planned_setups
from doomrot_kit.studies.plans import STUDIES
from doomrot_kit.world.engine import require_engine


def verify(folder: RunFolder) -> list[str]:
    require_engine()
    manifest = folder.manifest()
    counter = token_counter(manifest["tokenizer"])
    model = Recorded(manifest["model"], manifest["revision"], counter, folder.replies())
    episodes = [episode for episode in folder.attempts() if episode.outcome != "error"]
    with ThreadPoolExecutor(2) as pool:  # the engine runs outside the GIL
        replays = list(pool.map(partial(replay_problem, model=model), episodes))
    return [
        *call_problems(folder.calls(), model),
        *filter(None, replays),
        *plan_problems(manifest, folder.episodes(), model),
    ]


def call_problems(calls: list[dict[str, Any]], model: Recorded) -> Iterator[str]:
    for number, call in enumerate(calls, 1):
        if call.pop("checksum", None) != digest(call):
            yield f"call {number} was changed after it was recorded"
        elif Request(**call["request"]).key(model.identity) != call["key"]:
            yield f"call {number} was not made to {model.identity}"


def replay_problem(recorded: Episode, model: Recorded) -> str | None:
    name = recorded.setup.name
    try:
        replayed = run_episode(recorded.setup, model)
    except (KitError, KeyError) as error:
        return f"{name} does not replay: {error}"
    for old, new in zip(recorded.log, replayed.log, strict=False):
        # The path is only ever drawn, and may differ by a step on another platform.
        if changed := differences(old, new, ignore="path"):
            return f"{name}, turn {new.turn}: the replay differs in {changed}"
    if changed := differences(recorded, replayed, ignore="log"):
        return f"{name}: the replay differs in {changed}"
    if len(recorded.log) != len(replayed.log):
        return f"{name}: the replay differs in its number of turns"
    return None


def differences(old: object, new: object, ignore: str) -> str:
    return ", ".join(k for k, v in vars(old).items() if k != ignore and v != getattr(new, k))


def plan_problems(
    manifest: dict[str, Any], episodes: list[Episode], model: Recorded
) -> Iterator[str]:
    """Leaving out an episode can bend a result as much as editing one."""
    planned = set(planned_setups(manifest))
    recorded = {episode.setup for episode in episodes if episode.outcome != "error"}
    if missing := planned - recorded:
        yield f"{len(missing)} of {len(planned)} episodes are not finished: run the sweep again"
    for setup in recorded - planned:
        yield f"{setup.name} is not in the manifest"
    if plan := STUDIES.get(manifest["study"]):
        probes = [request for seed in manifest["seeds"] for request in plan.probes(seed, model)]
        if unasked := sum(probe.key(model.identity) not in model.replies for probe in probes):
            yield f"{unasked} of {len(probes)} probes are not recorded: run the sweep again"
