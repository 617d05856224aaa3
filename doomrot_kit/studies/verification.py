"""Replay a run from its seeds and recorded replies, and list whatever differs from the record."""

import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.agent import SUMMARISE
from doomrot_kit.core.episode import NEVER_STORED, Episode
from doomrot_kit.models.calls import Request, digest
from doomrot_kit.models.json_data import leaves
from doomrot_kit.models.recorded import Recorded
from doomrot_kit.models.scripted import SCRIPTED, YARDSTICKS
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.comparisons import Comparison, comparisons_of
from doomrot_kit.studies.folder import RunFolder, arms_of, planned_setups
from doomrot_kit.studies.manifest import marks_of, prompts_of, sources_of, what_is_set
from doomrot_kit.studies.plan import Plan

Models = dict[str | None, Recorded]

QUOTED_IN_FORMAT_1 = ("system", "summary", "objective", "question")


def problems_in(folder: RunFolder, code: Catalogue, plan: Plan | None) -> list[str]:
    models = models_of(folder)
    return [
        *call_problems(folder, models),
        *replay_problems(folder, code, models),
        *plan_problems(folder),
        *prompt_problems(folder, code),
        *source_problems(folder, code),
        *headline_problems(folder, code, plan),
        *gate_problems(folder, code, plan),
    ]


def source_problems(folder: RunFolder, code: Catalogue) -> Iterator[str]:
    now = sources_of(code)
    for name, frozen in folder.manifest().get("sources", {}).items():
        if now.get(name) != frozen:
            yield f"the code of the {name} is not that which was frozen"


def headline_problems(folder: RunFolder, code: Catalogue, plan: Plan | None) -> Iterator[str]:
    def headlines(contrasts: list[Comparison]) -> list[object]:
        chosen = (what_is_set(contrast) for contrast in contrasts if contrast["headline"])
        return [(c["measure"], c["first"], c["second"], c.get("seeds")) for c in chosen]

    if plan and "contrasts" in (manifest := folder.manifest()):
        script = manifest["model"].removeprefix(SCRIPTED)
        planned = comparisons_of(plan, code, yardstick=script if script in YARDSTICKS else None)
        if headlines(planned) != headlines(manifest["contrasts"]):
            yield "the headline in manifest.json is not the plan's"


def gate_problems(folder: RunFolder, code: Catalogue, plan: Plan | None) -> Iterator[str]:
    gate = folder.gate
    if not gate.manifest_file.exists():
        if gate.episodes_file.exists():
            yield "gate/ has no manifest.json"
        return
    ours, its = folder.manifest(), gate.manifest()
    if (its["model"], its["revision"]) != (ours["model"], ours["revision"]):
        yield f"gate/ was played by another model, {its['model']}"
    if plan and plan.gate and "marks" in its and its["marks"] != marks_of(plan.gate):
        yield "gate/ has other pass marks than its plan"
    yield from (f"gate/: {problem}" for problem in problems_in(gate, code, None))


def prompt_problems(folder: RunFolder, code: Catalogue) -> Iterator[str]:
    """Yield a problem if the manifest does not quote the prompts that the code makes."""
    manifest = folder.manifest()
    frozen, arms = manifest.get("prompts"), arms_of(manifest)
    if manifest["format"] > 1:
        tasks = json.loads(json.dumps(prompts_of(arms, code)))
        is_true = frozen == {"summary": SUMMARISE, "tasks": tasks}
    else:  # each study had its own layout, so only these parts can be told
        quoted = [text for key, text in leaves(frozen) if key.startswith(QUOTED_IN_FORMAT_1)]
        made = ((task.system, task.objective, task.question) for task in map(code.task, arms))
        is_true = bool(quoted) and set(quoted) <= {SUMMARISE}.union(*made)
    if not is_true:
        yield "the prompts in manifest.json are not those that were played"


def models_of(folder: RunFolder) -> Models:
    """Return the sweep's model under None, and each arm's model function under its name."""
    manifest, files = folder.manifest(), [folder.calls_file]
    counter = token_counter(manifest["tokenizer"])
    models: Models = {
        name: Recorded(SCRIPTED + name, revision, counter, files)
        for name, revision in manifest.get("functions", {}).items()
    }
    models[None] = Recorded(manifest["model"], manifest["revision"], counter, files)
    return models


def call_problems(folder: RunFolder, models: Models) -> Iterator[str]:
    asked = [model.identity for model in models.values()]
    for number, call in enumerate(folder.calls(), 1):
        if call.pop("checksum", None) != digest(call):
            yield f"call {number} was changed after it was recorded"
        elif call["key"] not in map(Request(**call["request"]).key, asked):
            yield f"call {number} was not made to {' or '.join(asked)}"


def replay_problems(folder: RunFolder, code: Catalogue, models: Models) -> Iterator[str]:
    # A user's game is played afresh each time, which shows if one seed gives two games.
    if folder.manifest().get("dense") or not code.own.get("tasks"):
        code = code.playing_each_game_once()

    def problem(recorded: Episode) -> str | None:
        try:
            replayed = code.play(recorded.setup, models.get(recorded.setup.yardstick, models[None]))
        except KitError as error:
            return f"{recorded.setup.name} does not replay: {error}"
        return first_difference(code.completed(recorded), replayed)

    by_seed: dict[int, list[Episode]] = {}  # one seed's games share their positions, and a thread
    for episode in folder.attempts():
        if episode.outcome != "error":
            by_seed.setdefault(episode.setup.seed, []).append(episode)
    with ThreadPoolExecutor(2) as pool:  # the engine runs outside the GIL
        for found in pool.map(lambda episodes: list(map(problem, episodes)), by_seed.values()):
            yield from filter(None, found)


def first_difference(recorded: Episode, replayed: Episode) -> str | None:
    name = recorded.setup.name
    for old, new in zip(recorded.log, replayed.log, strict=False):
        # The path is only ever drawn, and may differ by a step on another platform.
        # A problem is advice, which a later release may word differently.
        if changed := differences(old, new, ignore=("path", "problems")):
            return f"{name}, turn {new.turn}: the replay differs in {changed}"
    if changed := differences(recorded, replayed, ignore=("log", *NEVER_STORED)):
        return f"{name}: the replay differs in {changed}"
    if len(recorded.log) != len(replayed.log):
        return f"{name}: the replay differs in its number of turns"
    return None


def differences(old: object, new: object, ignore: tuple[str, ...]) -> str:
    return ", ".join(k for k, v in vars(old).items() if k not in ignore and v != getattr(new, k))


def plan_problems(folder: RunFolder) -> Iterator[str]:
    """Yield each episode that is missing, doubled or unplanned. Any of those bends a result."""
    manifest = folder.manifest()
    planned = set(planned_setups(manifest))
    attempts = [episode.setup for episode in folder.attempts() if episode.outcome != "error"]
    for setup, times in Counter(attempts).items():
        if times > 1:
            yield f"{setup.name} is entered {times} times"
    recorded = {episode.setup for episode in folder.episodes() if episode.outcome != "error"}
    if missing := planned - recorded:
        yield f"{len(missing)} of {len(planned)} episodes are not finished: run the sweep again"
    for setup in recorded - planned:
        yield f"{setup.name} is not in the manifest"
