"""What a sweep finds out before it freezes or pays for anything."""

import warnings
from dataclasses import replace

from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import digest
from doomrot_kit.models.scripted import source_digest
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.folder import Manifest, RunFolder, arms_of, planned_setups, shipped_run
from doomrot_kit.studies.manifest import changes_from
from doomrot_kit.studies.verification import first_difference, models_of, replay_problems
from doomrot_kit.terminal import printable


def rehearse(manifest: Manifest, code: Catalogue, model: Model) -> dict[str, str | None]:
    """Play each arm once with a script, so that a slip shows before anything is frozen or paid.

    Return fingerprints to freeze: of each policy's source, and of the prompts that were made, which
    also show a change in code that a task or policy only calls.
    """
    arms = [replace(arm, seed=manifest["seeds"][0]) for arm in arms_of(manifest)]
    measures, prompts = set(), []
    for arm in arms:
        episode = code.play(replace(arm, yardstick="reader"), model)
        row = episode.row()
        prompts += [turn.prompt for turn in episode.log]
        numbers = [name for name, value in row.items() if isinstance(value, int | float)]
        measures |= set(numbers) - {"seed", *arm.settings}
    for arm in {arm.task: arm for arm in arms}.values():
        perfect, again = (code.play(replace(arm, yardstick="oracle"), model) for _ in range(2))
        if changed := first_difference(perfect, again):
            raise KitError(
                f"One seed played twice gave two games ({changed}). Draw all luck from "
                "random.Random(seed), and keep nothing from one game to the next."
            )
        if not perfect.won:
            warnings.warn(
                f"On {arm.task}, following the game's own goal() ends in {perfect.outcome!r}, and "
                f"only {perfect.win!r} counts as a win. Check goal() and `win`.",
                stacklevel=3,
            )
    for contrast in manifest["contrasts"]:
        require_choice("measure", contrast["measure"], sorted(measures))
    sources = {name: source_digest(code.policies[name]) for name in code.own["policies"]}
    return sources | {"prompts of a rehearsal": digest(prompts)}


def require_same_code(folder: RunFolder, code: Catalogue, manifest: Manifest) -> None:
    """Refuse to continue a run if the user's code no longer plays as it was recorded."""
    if not (any(code.own.values()) and folder.manifest_file.exists()):
        return
    if set(changes_from(folder.manifest(), manifest)) - {"code", "sources"}:
        return  # the freeze deals with another plan, and needs no slow replay to see it
    if changed := next(replay_problems(folder, code, models_of(folder)), None):
        raise KitError(
            f"Your task or policy has changed since {folder.path} was recorded ({changed}). "
            "Put it back, or choose a new `out=DIR`."
        )


def expected_cost(manifest: Manifest, folder: RunFolder) -> str:
    """Return the calls and tokens to expect, scaled from the shipped run of that study."""
    study, seeds = printable(manifest["study"]), len(manifest["seeds"])
    if not (shipped := shipped_run(study)) or not (replies := shipped.replies().values()):
        return f"{study}: {len(planned_setups(manifest)):,} episodes, with about a call a turn."
    share = seeds / len(shipped.manifest()["seeds"])
    calls = max(0, round(share * len(replies)) - len(folder.replies()))
    tokens = sum((r.prompt_tokens or 0) + (r.reply_tokens or 0) for r in replies) / len(replies)
    return (
        f"{study}: expect about {calls:,} more calls and {round(calls * tokens, -2):,.0f} tokens, "
        "going by the shipped run."
    )
