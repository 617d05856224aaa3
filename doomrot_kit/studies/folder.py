"""A run folder: manifest.json, and two files that only ever grow, one JSON object a line."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from doomrot_kit.context.errors import KitError
from doomrot_kit.core.episode import Episode, EpisodeFile
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.calls import Reply
from doomrot_kit.models.json_data import read_lines
from doomrot_kit.models.recorded import read_replies
from doomrot_kit.models.scripted import SCRIPTED
from doomrot_kit.paths import DATA
from doomrot_kit.studies.comparisons import Comparison

FORMAT = 2

# Its keys are the file's. Those that may be absent came after format 1.
Manifest = TypedDict(
    "Manifest",
    {
        "format": int,
        "study": str,
        "purpose": NotRequired[str],
        "model": str,
        "revision": str | None,
        "files": NotRequired[dict[str, str] | None],
        "tokenizer": str,
        "command": NotRequired[str],
        "decoding": NotRequired[Any],
        "prompts": NotRequired[Any],
        "limits": NotRequired[Any],
        "own": NotRequired[dict[str, list[str]]],  # the names of a user's tasks and policies
        "code": NotRequired[dict[str, str | None]],  # their fingerprints
        "sources": NotRequired[dict[str, str]],  # and theirs again, with all the code that they use
        "functions": NotRequired[dict[str, str | None]],  # and those of any model functions
        "planned tests": NotRequired[Any],
        "marks": NotRequired[dict[str, float | None] | None],  # a gate's
        "versions": NotRequired[dict[str, str]],
        "dense": NotRequired[bool],
        "seeds": list[int],
        "added seeds": NotRequired[list[int]],  # those of `seeds` that were not frozen
        "arms": list[dict[str, Any]],
        "first seeds": NotRequired[dict[str, int]],
        "question counts": NotRequired[dict[str, list[int]]],  # for each task of scenes, by seed
        "contrasts": NotRequired[list[Comparison]],
    },
)
MANIFEST = TypeAdapter(Manifest)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.manifest_file = self.path / "manifest.json"
        self.calls_file = self.path / "calls.jsonl"
        self.episodes_file = self.path / "episodes.jsonl"

    @property
    def gate(self) -> "RunFolder":
        """The folder in which a sweep records the pilot that it plays first."""
        return RunFolder(self.path / "gate")

    def manifest(self) -> Manifest:
        try:
            manifest = json.loads(self.manifest_file.read_bytes())
            if (version := manifest["format"]) > FORMAT:
                raise KitError(
                    f"{self.path} is in record format {version}, and this kit reads up to "
                    f"{FORMAT}. Upgrade the kit."
                )
            MANIFEST.validate_python(manifest)
            arms_of(manifest)
        except (ValueError, KeyError, TypeError) as error:
            fault = " ".join(str(error).split())[:120]
            raise KitError(f"{self.manifest_file} is damaged ({fault}). Restore it.") from error
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        draft = self.path / "manifest.draft"
        draft.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        draft.replace(self.manifest_file)

    def calls(self) -> list[dict[str, Any]]:
        return read_lines(self.calls_file, dict)

    def replies(self) -> dict[str, Reply]:
        return read_replies(self.calls_file)

    def attempts(self) -> list[Episode]:
        return EpisodeFile(self.episodes_file).read()

    def episodes(self) -> list[Episode]:
        """Return each episode once. Where an error was played again, the later one stands."""
        return list({episode.setup: episode for episode in self.attempts()}.values())

    def is_unused(self) -> bool:
        """Say whether it holds no result: no finished call, and no script's game."""
        if self.calls() or self.gate.calls():
            return False
        return not (self.manifest()["model"].startswith(SCRIPTED) and self.attempts())

    def clear(self) -> None:
        for file in (self.episodes_file, self.gate.episodes_file, self.gate.manifest_file):
            file.unlink(missing_ok=True)

    def unfinished(self, planned: list[Setup]) -> list[Setup]:
        done = {episode.setup for episode in self.episodes() if episode.outcome != "error"}
        return [setup for setup in planned if setup not in done]


def arms_of(manifest: Manifest) -> list[Setup]:
    return [Setup.from_json(arm) for arm in manifest["arms"]]


def planned_setups(manifest: Manifest) -> list[Setup]:
    """Return every episode to play, seed by seed. An arm in `first seeds` stops early."""
    arms, seeds, limits = arms_of(manifest), manifest["seeds"], manifest.get("first seeds", {})
    return [
        replace(arm, seed=seed, question_number=number)
        for played, seed in enumerate(seeds)
        for place, arm in enumerate(arms)
        if played < limits.get(str(place), len(seeds))
        for number in question_numbers(manifest, arm.task, seed)
    ]


def question_numbers(manifest: Manifest, task: str, seed: int) -> Sequence[int | None]:
    if not (counts := manifest.get("question counts", {}).get(task)):
        return [None]
    if seed >= len(counts):
        raise KitError(f"There are {len(counts)} scenes, so there is no seed {seed}.")
    return range(1, counts[seed] + 1)


def shipped() -> list[RunFolder]:
    return [RunFolder(manifest.parent) for manifest in sorted(DATA.glob("*/manifest.json"))]


def shipped_run(study: str) -> RunFolder | None:
    return next((folder for folder in shipped() if folder.path.name == study), None)


def find(study_or_dir: str | Path) -> RunFolder:
    """Return a shipped study by its bare name, or else the folder. Write ./rot for a folder."""
    studies = {folder.path.name: folder for folder in shipped()}
    if isinstance(study_or_dir, str) and study_or_dir in studies:
        return studies[study_or_dir]
    folder = RunFolder(Path(study_or_dir).expanduser())
    if not folder.manifest_file.is_file():
        raise KitError(
            f"{str(study_or_dir)!r} is neither a run folder (it has no manifest.json) nor a "
            f"shipped study. Those are: {', '.join(studies)}."
        )
    return folder
