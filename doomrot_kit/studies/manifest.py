"""The manifest freezes a plan, as plain data, before its first call is recorded."""

import json
import platform
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import distributions
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.agent import SUMMARISE, SUMMARY_TOKENS
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.base import Model
from doomrot_kit.models.scripted import source_digest
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.comparisons import check_comparisons, comparisons_of
from doomrot_kit.studies.folder import FORMAT, Manifest, RunFolder, arms_of, planned_setups
from doomrot_kit.studies.plan import Gate, Plan
from doomrot_kit.studies.sources import sources_of

LIBRARIES = ("doomrot-kit", "vizdoom", "tokenizers", "transformers", "torch", "openai")
OF_THE_MODEL = ("model", "revision", "tokenizer")
OF_THE_PLAN = ("study", "purpose", "decoding", "prompts", "limits", "contrasts", "marks")
OF_THE_CODE = ("code", "sources", "functions")
MUST_MATCH = (*OF_THE_MODEL, *OF_THE_PLAN, *OF_THE_CODE, "planned tests", "first seeds")


def make_manifest(
    plan: Plan,
    code: Catalogue,
    model: Model,
    command: str = "",
    seeds: int | None = None,
    **shared: Any,
) -> Manifest:
    """Return the plan as plain data. `shared` holds the settings that every arm gets."""
    shared["ask_on_approach"] = plan.ask_on_approach
    seeds_of = {code.playable(arm, **shared): arm.first_seeds for arm in plan.arms}
    arms = list(seeds_of)
    if twins := [name for name, n in Counter(arm.name for arm in arms).items() if n > 1]:
        raise KitError(f"Two arms would both be called {twins[0]!r}. Give their options labels.")
    contrasts = comparisons_of(plan, code, **shared)
    check_comparisons(contrasts, arms)
    tasks = [code.tasks[arm.task] for arm in arms]
    manifest: Manifest = {
        "format": FORMAT,
        "study": plan.name,
        "purpose": plan.purpose,
        "model": model.name,
        "revision": model.revision,
        "files": model.files,
        "tokenizer": model.counter.name,
        "command": command,
        "decoding": "Over the whole vocabulary, at each arm's temperature; 0 is greedy. "
        "Summaries are always greedy.",
        "prompts": {"summary": SUMMARISE, "tasks": prompts_of(arms, code)},
        "limits": {"summary tokens": SUMMARY_TOKENS},
        "own": code.own,
        "sources": sources_of(code),
        "functions": {name: source_digest(function) for name, function in code.models.items()},
        "planned tests": plan.tests,
        "marks": marks_of(plan),
        "versions": versions(),
        "dense": plan.dense,
        "seeds": plan.first_seeds(seeds),
        "arms": [{k: v for k, v in arm.to_json().items() if k != "seed"} for arm in arms],
        "first seeds": {str(place): n for place, n in enumerate(seeds_of.values()) if n},
        "question counts": {t.name: list(t.question_counts) for t in tasks if t.question_counts},
        "contrasts": contrasts,
    }
    planned_setups(manifest)  # it refuses a seed that has no scene
    return json.loads(json.dumps(manifest))  # as it will read back


def versions() -> dict[str, str]:
    installed = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return {"python": platform.python_version()} | installed


def prompts_of(arms: Sequence[Setup], code: Catalogue) -> dict[str, Any]:
    """Return each task's fixed text. Making the tasks also refuses any bad option in time."""
    prompts: dict[str, Any] = {}
    for task in map(code.task, arms):
        on_seed_0 = {"objective on seed 0": task.objective, "question on seed 0": task.question}
        prompts.setdefault(task.name, {"system": task.system, **on_seed_0, **task.wording})
    return prompts


def marks_of(plan: Plan) -> dict[str, float | None] | None:
    if isinstance(plan, Gate):
        marks = {"each arm": plan.mark, "each answer": plan.mark_for_each_answer}
        return marks | {"seeds": len(plan.seeds)}
    return None


def what_is_set(data: Any) -> Any:
    """Return the data without its null fields, so that a task's new option changes no old plan."""
    if isinstance(data, dict):
        return {key: what_is_set(value) for key, value in data.items() if value is not None}
    return [what_is_set(item) for item in data] if isinstance(data, list) else data


def changes_from(frozen: Manifest, manifest: Manifest) -> list[str]:
    """Return the names of the parts that differ. Seeds may, and so may a part that is newer."""
    then, now = what_is_set(frozen), what_is_set(manifest)
    changed = [part for part in MUST_MATCH if part in frozen and then.get(part) != now.get(part)]
    return changed + ["arms"] * (arms_of(frozen) != arms_of(manifest))


def freeze_in(folder: RunFolder, manifest: Manifest) -> None:
    """Write the manifest, or check it against the one there. Seeds may be added, with a mark."""
    if not folder.manifest_file.exists():
        if folder.calls_file.exists() or folder.episodes_file.exists():
            raise KitError(f"{folder.path} has records but no manifest.json. Name a new `out=DIR`.")
        folder.write_manifest(manifest)
        return
    if (frozen := folder.manifest())["format"] < FORMAT:
        raise KitError(
            f"{folder.path} is in an older format, which a sweep cannot continue. To keep its "
            "replies, sweep to a new folder with `out=NEW, reuse=OLD`."
        )
    if changed := changes_from(frozen, manifest):
        # A mistyped model, or too low a reply limit, must not spoil a folder.
        limits = {arms_of(either)[0].max_tokens for either in (frozen, manifest)}
        if not (folder.is_unused() and (set(changed) & set(OF_THE_MODEL) or len(limits) > 1)):
            raise KitError(
                f"{folder.path} was frozen with other settings ({', '.join(changed)}). Put them "
                "back as in its manifest.json, or choose a new `out=DIR`."
            )
        warnings.warn(
            f"{folder.path} held no finished call, so it starts afresh with other settings "
            f"({', '.join(changed)}).",
            stacklevel=2,
        )
        folder.clear()
        folder.write_manifest(manifest)
    elif added := [seed for seed in manifest["seeds"] if seed not in frozen["seeds"]]:
        frozen["seeds"] += added
        frozen["added seeds"] = frozen.get("added seeds", []) + added
        frozen["command"] = manifest["command"]
        folder.write_manifest(frozen)
