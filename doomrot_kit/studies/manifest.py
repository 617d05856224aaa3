"""The manifest freezes a plan, as plain data, before its first call is recorded."""

import dis
import inspect
import json
import platform
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import distributions
from types import CodeType, FunctionType, ModuleType
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.agent import SUMMARISE, SUMMARY_TOKENS
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import digest
from doomrot_kit.models.scripted import source_digest
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.comparisons import check_comparisons, comparisons_of
from doomrot_kit.studies.folder import FORMAT, Manifest, RunFolder, arms_of, planned_setups
from doomrot_kit.studies.plan import Gate, Plan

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


# Fingerprints of a user's tasks and policies, with all of the user's own code that they use

UNCHANGING = (str, int, float, tuple, frozenset, re.Pattern, ModuleType)


def sources_of(code: Catalogue) -> dict[str, str]:
    own: dict[str, Any] = {f"task {name}": code.tasks[name] for name in code.own.get("tasks", [])}
    own |= {f"policy {name}": code.policies[name] for name in code.own.get("policies", [])}
    return {name: digest(list(texts_behind(thing, set()))) for name, thing in own.items()}


def texts_behind(thing: Any, seen: set[int]) -> Iterator[str]:
    """Yield the text of a value, or of a function or class and all that it names in turn.

    So a task leads to the game that it starts, and that to its helpers and constants.
    """
    if isinstance(thing, str | int | float | None):
        yield json.dumps(thing)
    elif isinstance(thing, set | frozenset):
        yield from sorted("".join(texts_behind(item, set(seen))) for item in thing)
    elif id(thing) not in seen:
        if not isinstance(thing, list | tuple | dict):  # which may be made here, and soon freed
            seen.add(id(thing))
        for part in parts_of(thing):
            yield from texts_behind(part, seen)


def parts_of(thing: Any) -> list[Any]:
    match thing:
        case list() | tuple():
            return list(thing)
        case dict():
            return list(thing.items())
        case partial():
            return [thing.func, thing.args, thing.keywords]
        case property():
            return [thing.fget]
        case re.Pattern():
            return [thing.pattern]
        case ModuleType() if is_users(thing.__name__):
            return [inspect.getsource(thing)]
        case type() if is_users(thing.__module__):
            return [thing.__bases__, [pair for pair in vars(thing).items() if is_written(*pair)]]
        case FunctionType() if is_users(thing.__module__):
            return [text_of(thing.__code__), thing.__defaults__, values_named_in(thing)]
        case _ if hasattr(thing, "__wrapped__"):  # a cached function, or a class or static method
            return [thing.__wrapped__]
        case _ if is_users(type(thing).__module__):
            return [type(thing), getattr(thing, "__dict__", None)]
    return []


def is_written(name: str, member: object) -> bool:
    """Say whether a class's member is its author's, and not one of those that Python adds."""
    if isinstance(member, FunctionType):
        return is_users(member.__module__)
    return not name.startswith(("__", "_abc_", "_is_"))


def is_users(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_library = package in sys.stdlib_module_names or "-packages" in file
    return not is_library and package != "doomrot_kit"


def text_of(code: CodeType) -> str:
    try:
        return inspect.getsource(code)
    except OSError:  # typed at a prompt, so only its compiled form is left
        constants = [text_of(c) if isinstance(c, CodeType) else c for c in code.co_consts]
        return repr([code.co_code, code.co_names, constants])


def values_named_in(function: FunctionType) -> list[tuple[str, Any]]:
    """Return what a function takes from outside itself, less what it may change as it runs."""
    code = function.__code__
    named = {name: function.__globals__.get(name) for name in names_in(code, "LOAD_GLOBAL")}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet given a value
            named[name] = cell.cell_contents
    assigned = set(names_in(code, "STORE_GLOBAL", "STORE_DEREF"))
    return [
        (name, value)
        for name, value in named.items()
        if name not in assigned
        if name.isupper() or callable(value) or isinstance(value, UNCHANGING)
    ]


def names_in(code: CodeType, *operations: str) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from names_in(instruction.argval, *operations)
