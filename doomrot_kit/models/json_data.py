"""JSON: data whose shape is not known, and files that only ever grow, one object a line."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from doomrot_kit.context.errors import KitError


def parsed(text: str) -> Any:
    """Return the JSON object or list that this text is, or else the text."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def leaves(data: Any) -> Iterator[tuple[str, str]]:
    """Yield each piece of text or number, with the key that it is under."""
    waiting = [("", data)]
    while waiting:
        key, data = waiting.pop()
        if isinstance(data, list):
            waiting += [(key, item) for item in reversed(data)]
        elif isinstance(data, dict):
            waiting += reversed(data.items())
        elif data is not None:
            yield key, str(data)


# Files of lines. A kill may leave the last half written

MAX_BYTES = 1_000_000_000

T = TypeVar("T")


def append_line(file: Path, record: dict[str, Any]) -> None:
    with file.open("ab") as out:
        out.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which otherwise takes most of the time to read a study."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def lines_of(file: Path) -> list[bytes]:
    if not file.exists():
        return []
    if file.stat().st_size > MAX_BYTES:
        raise KitError(f"{file} is over the limit of 1 GB. Record fewer seeds in one folder.")
    lines = file.read_bytes().split(b"\n")
    return lines if is_json(lines[-1]) else lines[:-1]  # empty, or half written


@collector_paused()
def read_lines(file: Path, parse: Callable[[Any], T]) -> list[T]:
    records = []
    for number, line in enumerate(lines_of(file), 1):
        try:
            if line.strip():
                records.append(parse(json.loads(line)))
        except (ValueError, KeyError, TypeError) as error:
            raise KitError(
                f"Line {number} of {file} is damaged ({error!r:.80}). Restore the file, or delete "
                "that line and run the sweep again."
            ) from error
    return records


def mend(file: Path) -> None:
    """Clear away a half line, so that the next one starts clean."""
    if not file.exists():
        return
    with file.open("r+b") as data:
        data.seek(max(0, file.stat().st_size - 1))
        if data.read() in (b"", b"\n"):
            return
        data.seek(0)
        whole, newline, last = data.read().rpartition(b"\n")
        if is_json(last):
            data.write(b"\n")
        else:
            data.truncate(len(whole + newline))


def is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
