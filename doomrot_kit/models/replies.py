"""The one store of replies: for a run folder, the shipped recordings, and a local model's cache."""

from dataclasses import asdict
from pathlib import Path

from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.jsonl import append_line, read_lines


class Replies:
    """One model's replies in these files, looked up by exact request. New ones go to the first."""

    def __init__(self, model: str, *files: Path) -> None:
        self.model, self.files = model, files
        self.by_key = {key: reply for file in files for key, reply in read_replies(file).items()}

    def get(self, request: Request) -> Reply | None:
        return self.by_key.get(request.key(self.model))

    def add(self, request: Request, reply: Reply, with_prompt: bool = True) -> None:
        key = request.key(self.model)
        self.by_key[key] = reply
        asked = {"request": asdict(request)} if with_prompt else {}
        call = {"key": key, **asked, "reply": asdict(reply)}
        for file in self.files[:1]:
            append_line(file, call | {"checksum": digest(call)})


def read_replies(file: Path) -> dict[str, Reply]:
    return dict(read_lines(file, lambda call: (call["key"], Reply(**call["reply"]))))
