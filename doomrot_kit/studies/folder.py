"""A run folder: manifest.json, and two files that only ever grow, one JSON object a line."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from doomrot_kit.calls import Reply, Request, digest
from doomrot_kit.errors import KitError
from doomrot_kit.paths import DATA
from doomrot_kit.record import Episode
from doomrot_kit.setups import Setup

FORMAT = 1
MAX_BYTES = 1_000_000_000

T = TypeVar("T")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.manifest_file = self.path / "manifest.json"
        self.calls_file = self.path / "calls.jsonl"
        self.episodes_file = self.path / "episodes.jsonl"

    @property
    def gate(self) -> "RunFolder":
        """Where a sweep records the pilot that it plays first."""
        return RunFolder(self.path / "gate")

    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads(self.manifest_file.read_bytes())
            if (version := manifest["format"]) > FORMAT:
                raise KitError(
                    f"{self.path} is in record format {version}, and this kit reads up to "
                    f"{FORMAT}. Upgrade the kit."
                )
            for part in ("study", "model", "revision", "tokenizer", "seeds"):
                manifest[part]
            # A setting that an arm does not name has its default.
            manifest["arms"] = [Setup(**arm).as_arm() for arm in manifest["arms"]]
        except (ValueError, KeyError, TypeError) as error:
            raise KitError(f"{self.manifest_file} is damaged ({error!r}). Restore it.") from error
        return manifest

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        draft = self.path / "manifest.draft"
        draft.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        draft.replace(self.manifest_file)

    def calls(self) -> list[dict[str, Any]]:
        return read_lines(self.calls_file, dict)

    def replies(self) -> dict[str, Reply]:
        return dict(read_lines(self.calls_file, lambda call: (call["key"], Reply(**call["reply"]))))

    def attempts(self) -> list[Episode]:
        return read_lines(self.episodes_file, Episode.from_json)

    def episodes(self) -> list[Episode]:
        """Where an error episode was played again, the later one stands."""
        return list({episode.setup: episode for episode in self.attempts()}.values())

    def add_call(self, model: str, request: Request, reply: Reply) -> None:
        call = {"key": request.key(model), "request": asdict(request), "reply": asdict(reply)}
        append_line(self.calls_file, call | {"checksum": digest(call)})

    def add_episode(self, episode: Episode) -> None:
        append_line(self.episodes_file, episode.to_json())

    def mend(self) -> None:
        """Clear away the half line that a kill can leave, so that the next one starts clean."""
        for file in filter(Path.exists, (self.calls_file, self.episodes_file)):
            whole, newline, last = file.read_bytes().rpartition(b"\n")
            if is_json(last):
                with file.open("ab") as out:
                    out.write(b"\n")
            else:
                os.truncate(file, len(whole + newline))


def shipped() -> list[RunFolder]:
    return [RunFolder(manifest.parent) for manifest in sorted(DATA.glob("*/manifest.json"))]


def shipped_run(study: str) -> RunFolder | None:
    return next((folder for folder in shipped() if folder.path.name == study), None)


def find(study_or_dir: str | Path) -> RunFolder:
    """A bare study name always means the shipped study. Write ./rot for a folder of that name."""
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


def append_line(file: Path, record: dict[str, Any]) -> None:
    with file.open("ab") as out:
        out.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")


def read_lines(file: Path, parse: Callable[[Any], T]) -> list[T]:
    if not file.exists():
        return []
    if file.stat().st_size > MAX_BYTES:
        raise KitError(f"{file} is over the limit of 1 GB. Record fewer seeds in one folder.")
    lines = file.read_bytes().split(b"\n")
    if not is_json(lines[-1]):
        lines.pop()  # empty, or half written
    records = []
    for number, line in enumerate(lines, 1):
        try:
            records += [parse(json.loads(line))] if line.strip() else []
        except (ValueError, KeyError, TypeError) as error:
            raise KitError(
                f"Line {number} of {file} is damaged ({error!r:.80}). Restore the file, or delete "
                "that line and run the sweep again."
            ) from error
    return records


def is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
