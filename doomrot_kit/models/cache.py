"""An in-process model's replies, kept on disk between runs, so that only new prompts cost time.

A model is known by its files' hashes. A server's replies are not kept, since nothing shows when
the model behind a name has changed.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.json_data import mend
from doomrot_kit.models.recorded import Replies

SETTING = "DOOMROT_CACHE"  # a folder, or off
REPLIES, HASH = ".replies.jsonl", ".sha256"


def cache_folder() -> Path | None:
    setting = os.environ.get(SETTING, "").strip()
    if setting.lower() == "off":
        return None
    return Path(setting).expanduser() if setting else user_cache_path("doomrot-kit")


def cached_files(*endings: str) -> list[Path]:
    """Return our files with these endings, and nothing else in a folder that a user named."""
    folder = cache_folder()
    return [f for end in endings for f in sorted(folder.glob(f"doomrot-*{end}"))] if folder else []


def hashes_of(files: Iterable[Path]) -> dict[str, str]:
    return {file.name: sha256(file) for file in sorted(files)}


def sha256(file: Path) -> str:
    """Return a file's hash. Weights are slow to read, so it is kept until the file changes."""
    folder, state = cache_folder(), file.stat()
    name = digest([str(file.resolve()), state.st_size, state.st_mtime_ns])
    note = folder / f"doomrot-{name}{HASH}" if folder else None
    if note and note.exists() and len(known := note.read_text()) == 64:
        return known
    with file.open("rb") as data:
        found = hashlib.file_digest(data, "sha256").hexdigest()
    if note:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(found)
    return found


def cached_replies(name: str, fingerprint: str) -> Replies:
    """Return a model's kept replies. Under another name or path, the same files share them."""
    if not (folder := cache_folder()):
        return Replies(fingerprint)
    new_file = folder / f"doomrot-{Path(name).name}-{fingerprint}{REPLIES}"
    return Replies(fingerprint, *cached_files(f"-{fingerprint}{REPLIES}"), new_file)


def keep(replies: Replies, request: Request, reply: Reply) -> None:
    """Add a reply, under a lock, since notebooks share the cache."""
    with ExitStack() as locks:
        for file in replies.files[:1]:
            locks.enter_context(FileLock(file.with_name("doomrot.lock")))
            mend(file)
        replies.add(request, reply, with_prompt=False)  # it may hold a private log. Its hash serves
