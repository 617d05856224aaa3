"""`sweep`: say what a study will cost, play its gate, and record it."""

import shlex
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from doomrot_kit.api import open_model
from doomrot_kit.errors import require_choice, require_whole
from doomrot_kit.models.scripted import YARDSTICKS
from doomrot_kit.studies import gate
from doomrot_kit.studies.elsewhere import Elsewhere
from doomrot_kit.studies.folder import RunFolder, find, shipped_run
from doomrot_kit.studies.manifest import make_manifest
from doomrot_kit.studies.plans import PILOTS, STUDIES, Plan
from doomrot_kit.studies.recording import record
from doomrot_kit.world.engine import require_engine


def sweep(
    study: str,
    out: str | Path,
    model: str = "recorded",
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
    """Record a study in the folder `out`, or continue it. `executor` runs the model's calls."""
    require_choice("study", study, STUDIES)
    require_engine()
    seeds = None if seeds is None else require_whole("seeds", seeds, 1)
    workers = None if workers is None else require_whole("workers", workers, 1)
    live = model != "recorded" and model not in YARDSTICKS
    folder, sources = RunFolder(Path(out).expanduser()), [find(other) for other in reuse]
    runs = [(study, plan_for(study, model, seeds, max_tokens), folder)]
    if live and not skip_gate and (pilot := STUDIES[study].gate):
        few = min(seeds or gate.SEEDS, gate.SEEDS)
        runs.insert(0, (pilot, plan_for(pilot, model, few, max_tokens), folder.gate))
        sources += [source.gate for source in sources]

    opened = open_model(model, base_url, tokenizer)
    if executor:
        opened = Elsewhere(opened, executor, model, base_url, tokenizer)
    flags = {"--base-url": base_url and "URL", "--tokenizer": tokenizer, "--seeds": seeds}
    command = shareable_command(study, out, model, flags, max_tokens, reuse)
    manifests = {name: make_manifest(name, plan, opened, command) for name, plan, _ in runs}
    record(runs[-1][1], manifests[study], opened, folder, freeze_only=True)
    for run in runs if live else []:
        print(*expected_cost(*run), end="", flush=True)

    for name, plan, where in [] if freeze else runs:
        record(plan, manifests[name], opened, where, workers, sources)
        if name in PILOTS:
            episodes = where.episodes()
            tell = warnings.warn if gate.shortfalls(episodes) else print
            tell(gate.verdict(episodes))


def plan_for(study: str, model: str, seeds: int | None, max_tokens: int) -> Plan:
    plan, yardstick = STUDIES[study], model if model in YARDSTICKS else None
    arms = [
        replace(a, max_tokens=max_tokens, yardstick=a.yardstick or yardstick) for a in plan.arms
    ]
    chosen = range(plan.seeds.start, plan.seeds.start + (seeds or len(plan.seeds)))
    return replace(plan, arms=list(dict.fromkeys(arms)), seeds=chosen)


def expected_cost(study: str, plan: Plan, folder: RunFolder) -> list[str]:
    """Scaled from the shipped run of that study. A model that loses more plays more turns."""
    if not (shipped := shipped_run(study)) or not (replies := shipped.replies().values()):
        return []
    share = len(plan.seeds) / len(shipped.manifest()["seeds"])
    calls = max(0, round(share * len(replies)) - len(folder.replies()))
    tokens = sum((r.prompt_tokens or 0) + (r.reply_tokens or 0) for r in replies) / len(replies)
    return [
        f"{study}: expect about {calls:,} more calls and {round(calls * tokens, -2):,.0f} tokens, "
        "going by the shipped run.\n"
    ]


def shareable_command(
    study: str,
    out: str | Path,
    model: str,
    flags: dict[str, str | int | None],
    max_tokens: int,
    reuse: Sequence[str | Path],
) -> str:
    """For the manifest, which gets shared: no absolute path, and no URL that could hold a key."""

    def short(path: str | Path) -> str:
        return Path(path).name if Path(path).is_absolute() else Path(path).as_posix()

    flags = flags | {"--max-tokens": None if max_tokens == 16 else max_tokens}
    words = ["doomrot", "sweep", study, "--out", short(out), "--model", model]
    words += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    return shlex.join(words + ["--reuse", *map(short, reuse)] * bool(reuse))
