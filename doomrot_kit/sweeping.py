"""Studies by name, file or `Plan`: `sweep` records one, and `verify` replays it."""

import runpy
import shlex
import sys
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError, require_choice, require_whole
from doomrot_kit.doom.engine import require_engine
from doomrot_kit.doom.game import DoomTask
from doomrot_kit.loading import load, verdict
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import digest
from doomrot_kit.models.opening import OnExecutor, open_model
from doomrot_kit.models.scripted import YARDSTICKS, ModelFunction, source_digest
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.folder import (
    Manifest,
    RunFolder,
    arms_of,
    find,
    planned_setups,
    shipped_run,
)
from doomrot_kit.studies.manifest import changes_from, freeze_in, make_manifest
from doomrot_kit.studies.plan import Gate, Plan
from doomrot_kit.studies.recorder import record, writing_to
from doomrot_kit.studies.verification import (
    first_difference,
    models_of,
    problems_in,
    replay_problems,
)
from doomrot_kit.tasks import CATALOGUE, PLANS
from doomrot_kit.terminal import printable


def sweep(
    study: str | Path | Plan,
    out: str | Path,
    model: str | ModelFunction = "recorded",
    base_url: str | None = None,
    *,
    seeds: int | None = None,
    workers: int | None = None,
    tokenizer: str | None = None,
    max_tokens: int = 16,
    reuse: Sequence[str | Path] = (),
    freeze: bool = False,
    skip_gate: bool = False,
    executor: Executor | None = None,
) -> None:
    """Record a study in the folder `out`, or continue it. `executor` runs the model's calls.

    `study` is one of ours by name, a `Plan`, or a Python file that defines `plan`.
    """
    plan = plan_from(study)
    code = CATALOGUE.including(plan.every_arm)
    seeds = None if seeds is None else require_whole("seeds", seeds, 1)
    workers = None if workers is None else require_whole("workers", workers, 1)
    yardstick = model if model in YARDSTICKS else None
    live = model != "recorded" and not yardstick
    if model == "recorded" and code.own["tasks"]:
        raise KitError(
            f"No reply was recorded on the task {code.own['tasks'][0]}. Name a live model, or a "
            "script such as `model='reader'`."
        )
    folder, sources = RunFolder(Path(out).expanduser()), [find(other) for other in reuse]
    sources += [source.gate for source in sources] + [folder.gate]

    opened = open_model(model, base_url, tokenizer)
    if executor:
        opened = OnExecutor(opened, executor, model, base_url, tokenizer)
    flags = {
        "--out": short(out),
        "--model": model if isinstance(model, str) else "FUNCTION",
        "--base-url": "URL" if base_url else None,  # it could hold a key
        "--tokenizer": tokenizer,
        "--seeds": seeds,
        "--max-tokens": None if max_tokens == 16 else max_tokens,
    }
    command = shareable_command(study, flags, reuse)

    def manifest_of(plan: Plan, seeds: int | None) -> Manifest:
        shared = {"max_tokens": max_tokens, "yardstick": yardstick}
        return make_manifest(plan, code, opened, command, seeds, **shared)

    manifest = manifest_of(plan, seeds)
    require_engine_for(manifest, code)
    runs = [(plan, manifest, folder)]
    if live and plan.gate and not skip_gate:
        few = min(seeds or len(plan.gate.seeds), len(plan.gate.seeds))
        runs.insert(0, (plan.gate, manifest_of(plan.gate, few), folder.gate))
    if plan.name not in PLANS:
        manifest["code"] = rehearse(manifest, code, opened)
    with writing_to(folder):
        require_same_code(folder, code, manifest)
        freeze_in(folder, manifest)
    if live:
        for _, manifest, where in runs:
            print(expected_cost(manifest, where), flush=True)
    if freeze:
        return

    for part, manifest, where in runs:
        with writing_to(where):
            record(manifest, code, opened, where, workers, sources)
        if isinstance(part, Gate):
            passed, sentence = verdict(load(where.path))
            if passed:
                print(printable(sentence))
            else:
                warnings.warn(sentence, stacklevel=2)


def verify(study_or_dir: str | Path, plan: str | Path | Plan | None = None) -> list[str]:
    """Replay a run, and list what differs from its record. Your own code comes from `plan`."""
    folder = find(study_or_dir)
    manifest = folder.manifest()
    chosen = PLANS.get(manifest["study"]) if plan is None else plan_from(plan)
    code = CATALOGUE.including(chosen.every_arm if chosen else [])
    for kind, names in manifest.get("own", {}).items():
        if missing := [name for name in names if name not in code.own.get(kind, [])]:
            raise KitError(
                f"Replaying this run takes your own code for {missing[0]!r}. Name the file that "
                "defines its plan, with `plan='FILE.py'`."
            )
    require_engine_for(manifest, code)
    if chosen and chosen.name != manifest["study"]:  # the folder is its gate's
        chosen = None
    return problems_in(folder, code, chosen)


def plan_from(study: str | Path | Plan) -> Plan:
    if isinstance(study, str) and not study.lower().endswith(".py"):
        require_choice("study", study, [*PLANS, "a FILE.py that defines `plan`"])
        return PLANS[study]
    plan = plan_in(Path(study).expanduser()) if isinstance(study, str | Path) else study
    if not isinstance(plan, Plan):
        raise KitError(f"A study is a name, a Python file or a Plan, not {study!r:.60}.")
    if PLANS.get(plan.name, plan) is not plan:
        raise KitError(f"{plan.name!r} is the name of a shipped study. Give your plan another.")
    return plan


def plan_in(file: Path) -> Plan:
    if not isinstance(plan := names_in(file).get("plan"), Plan):
        raise KitError(f"{file} defines no plan. End it with: plan = Plan(arms, seeds, contrasts)")
    return plan


def names_in(file: Path) -> dict[str, Any]:
    """Run the file as Python would, with its own folder on the path."""
    if not file.is_file():
        raise KitError(f"There is no file {str(file)!r}. Check the path.")
    if (home := str(file.resolve().parent)) not in sys.path:
        sys.path.append(home)
    return runpy.run_path(str(file.resolve()))


def require_engine_for(manifest: Manifest, code: Catalogue) -> None:
    """Refuse DOOM tasks without the engine, since a game that is looked up proves nothing."""
    tasks = {code.tasks.get(arm.task, object) for arm in arms_of(manifest)}
    if any(issubclass(task, DoomTask) for task in tasks):
        require_engine()


def shareable_command(
    study: str | Path | Plan, flags: Mapping[str, object], reuse: Sequence[str | Path]
) -> str:
    words = ["doomrot", "sweep", "PLAN.py" if isinstance(study, Plan) else short(study)]
    words += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    if reuse:
        words += ["--reuse", *map(short, reuse)]
    return shlex.join(words)


def short(path: str | Path) -> str:
    """Return a path that is fit to share, and so is never absolute."""
    return Path(path).name if Path(path).is_absolute() else Path(path).as_posix()


# What a sweep finds out before it freezes or pays for anything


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
