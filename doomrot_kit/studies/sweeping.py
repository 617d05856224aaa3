"""Studies by name, file or `Plan`: `sweep` records one, and `verify` replays it."""

import runpy
import shlex
import sys
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError, require_choice, require_whole
from doomrot_kit.doom.engine import require_engine
from doomrot_kit.doom.game import DoomTask
from doomrot_kit.models.opening import OnExecutor, open_model
from doomrot_kit.models.scripted import YARDSTICKS, ModelFunction
from doomrot_kit.studies.built_in import built_in_code, built_in_plans
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.folder import Manifest, RunFolder, arms_of, find
from doomrot_kit.studies.manifest import freeze_in, make_manifest
from doomrot_kit.studies.plan import Gate, Plan
from doomrot_kit.studies.preflight import expected_cost, rehearse, require_same_code
from doomrot_kit.studies.recorder import record, writing_to
from doomrot_kit.studies.study import load, verdict
from doomrot_kit.studies.verification import problems_in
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
    code = built_in_code().including(plan.every_arm)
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
    if plan.name not in built_in_plans():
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
        record(part, code, manifest, opened, where, workers, sources)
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
    chosen = built_in_plans().get(manifest["study"]) if plan is None else plan_from(plan)
    code = built_in_code().including(chosen.every_arm if chosen else [])
    for kind, names in manifest.get("own", {}).items():
        if missing := [name for name in names if name not in code.own.get(kind, [])]:
            raise KitError(
                f"Replaying this run takes your own code for {missing[0]!r}. Name the file that "
                "defines its plan, with `plan='FILE.py'`."
            )
    require_engine_for(manifest, code)
    if chosen and chosen.name != manifest["study"]:  # its gate's folder, which has no probes
        chosen = None
    return problems_in(folder, code, chosen)


def plan_from(study: str | Path | Plan) -> Plan:
    if isinstance(study, str) and not study.lower().endswith(".py"):
        require_choice("study", study, [*built_in_plans(), "a FILE.py that defines `plan`"])
        return built_in_plans()[study]
    plan = plan_in(Path(study).expanduser()) if isinstance(study, str | Path) else study
    if not isinstance(plan, Plan):
        raise KitError(f"A study is a name, a Python file or a Plan, not {study!r:.60}.")
    if built_in_plans().get(plan.name, plan) is not plan:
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
