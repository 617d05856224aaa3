"""Stored replies, looked up by exact prompt: a run folder's, a cache's, and the shipped ones."""

import hashlib
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path

from doomrot_kit.context.errors import KitError
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.json_data import append_line, lines_of, read_lines
from doomrot_kit.models.tokens import RECORDED_MODEL, TokenCounter, token_counter, tokenizer_file
from doomrot_kit.paths import DATA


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


# The revision is a mirror's, and only names the recording. The files say which model it was.
RECORDED_REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
RECORDED_FILES = {
    "config.json": "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
    "model-00001-of-00002.safetensors": "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",  # noqa: E501
    "model-00002-of-00002.safetensors": "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",  # noqa: E501
    "tokenizer.json": "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
}
GO_LIVE = f"To go live, use `model={RECORDED_MODEL!r}`, or for a server `model=NAME, base_url=URL`."


class NotRecorded(KitError):
    """A recording has no reply to this prompt, and never makes one up."""


class Recorded(Model):
    """A model that answers only from the calls stored in some files. A later file comes first."""

    def __init__(
        self, name: str, revision: str | None, counter: TokenCounter, files: Sequence[Path]
    ) -> None:
        self.name, self.revision, self.counter, self.files_of_calls = name, revision, counter, files
        self.lines_in = cache(lines_by_key)

    def look_up(self, request: Request) -> Reply | None:
        """Open no more files than it takes to find the call, and parse that line alone."""
        key = request.key(self.identity)
        for file in reversed(self.files_of_calls):
            if line := self.lines_in(file).get(key):
                return Reply(**json.loads(line)["reply"])
        return None

    def ask(self, request: Request) -> Reply:
        if reply := self.look_up(request):
            return reply
        raise NotRecorded(f"No reply to this prompt was recorded. {GO_LIVE}")


def lines_by_key(file: Path) -> dict[str, bytes]:
    found = {}
    for line in lines_of(file):
        if key := re.search(rb'"key": ?"(\w+)"', line):
            found[key[1].decode()] = line
    return found


def has_recorded_tokenizer() -> bool:
    """Say whether the tokenizer is the recording's. Another would make other prompts."""
    found = hashlib.sha256(tokenizer_file(RECORDED_MODEL).read_bytes()).hexdigest()
    return found == RECORDED_FILES["tokenizer.json"]


@cache
def recorded_model() -> Recorded:
    if not has_recorded_tokenizer():
        advice = (
            "This is not the tokenizer that the replies were recorded with. Run: doomrot doctor"
        )
        warnings.warn(advice, stacklevel=2)
    files = sorted(DATA.glob("**/calls.jsonl"))
    return Recorded(RECORDED_MODEL, RECORDED_REVISION, token_counter(), files)
