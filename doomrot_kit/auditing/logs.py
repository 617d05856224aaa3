"""`read_log`: from the files that agents really leave, to lists of OpenAI-format messages."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

from doomrot_kit.auditing.dialects import (
    Log,
    from_openhands_events,
    is_message,
    is_openhands_event,
    translated,
)
from doomrot_kit.auditing.transcripts import from_transcript, writer_of
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.formats import Given

Source = str | Path | Given | Sequence["Source"]  # a file, or a log in memory, or several

MAX_BYTES, MAX_MESSAGES = 100_000_000, 10_000
SUFFIXES = {".json", ".jsonl", ".ndjson", ".traj"}
KEYS = ("messages", "history", "traj", "input")  # tried first, since a record may repeat itself
DEEPEST = 5
CONVERT = 'Write each message as {"role": ..., "content": ...}, and save the list as JSON.'
UNREAD = {  # by the fields that give each away
    "the Gemini API's format": {"role", "parts"},
    "Pydantic AI's format": {"kind", "parts"},
    "the ShareGPT format": {"from", "value"},
    "an OpenTelemetry trace": {"resourceSpans"},
}


def read_log(path: Source) -> list[Log]:
    """Return the conversations in a file, or in a list, request or record in memory."""
    name = str(path) if isinstance(path, str | Path) else ""
    try:
        data, is_cut = read_json(Path(name).expanduser()) if name else (as_plain_data(path), False)
        logs = list(conversations_in(data))
        if not logs:
            raise KitError(f"It has no messages in a format that the kit knows. {CONVERT}")
        for number, log in enumerate(logs, 1):
            log.name = f"{name} run {number}".strip() if len(logs) > 1 else name
        if is_cut:
            logs[-1].notes.append("The file's last line is half written, and was left out.")
            logs[-1].unread["half-written line"] += 1
    except RecursionError:
        raise KitError(f"{name or 'This'} is nested too deeply to be a log.") from None
    except (KeyError, TypeError, AttributeError, ValueError) as error:  # a field of the wrong shape
        raise KitError(f"{name or 'This log'} is damaged ({error!r:.80}).") from None
    except KitError as error:
        raise KitError(f"{name}: {error}" if name else str(error)) from None
    return logs


def logs_from(source: Any) -> tuple[list[Log], list[str]]:
    """Return the logs in messages, files or folders, and a note for each file left unread."""
    sources = source if isinstance(source, list) and not isinstance(source, Log) else [source]
    if sources and all(isinstance(one, Log) for one in sources):
        return [copy(log) for log in sources], []
    if not (sources and all(isinstance(one, str | Path) for one in sources)):
        return read_log(source), []
    logs, notes = [], []
    for path in (Path(one).expanduser() for one in sources):
        for file in logs_in(path) if path.is_dir() else [path]:
            try:
                logs += read_log(file)
            except KitError as error:
                if not path.is_dir():
                    raise
                notes.append(f"Left out {error}")
    if not logs:
        raise KitError(f"No log could be read there. {notes[0]}")
    return logs, notes


def logs_in(folder: Path) -> list[Path]:
    """Return the files that are named like logs, such as run.json, run.jsonl.1 or run.json.gz."""
    named = (file for file in folder.rglob("*") if SUFFIXES & set(map(str.lower, file.suffixes)))
    if files := sorted(f for f in named if not (f.is_dir() or ".ipynb_checkpoints" in f.parts)):
        return files
    raise KitError(f"{folder} has no file that ends in {' or '.join(sorted(SUFFIXES))}.")


def read_json(file: Path) -> tuple[Any, bool]:
    """Return one JSON value, or a list of those in JSON Lines, and whether the last line is cut."""
    if not file.is_file():
        raise KitError("There is no such file. Check the path.")
    if file.stat().st_size > MAX_BYTES:
        raise KitError("It is over the limit of 100 MB. Split it into smaller files.")
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise KitError("It is not text in UTF-8. Save it as that.") from None
    decoder, next_value = json.JSONDecoder(), re.compile(r"[^\s\ufeff]")
    values: list[Any] = []
    is_cut, end = False, 0
    while start := next_value.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
        except ValueError as error:
            if not values or "\n" in text[start.start() :].rstrip():
                raise KitError(f"It is not JSON or JSON Lines ({error}). Mend it there.") from None
            is_cut = True
            break
    return values[0] if len(values) == 1 else values, is_cut


def conversations_in(data: Any, depth: int = 0) -> Iterator[Log]:
    if depth > DEEPEST or not isinstance(data, dict | list):
        return
    if writer := writer_of(data):
        yield within_limit(from_transcript(data, writer))
        return
    if isinstance(data, list) and any(map(is_openhands_event, data[:1])):
        yield translated(list(from_openhands_events(within_limit(data))), {})
        return
    refuse_by_name(data[0] if isinstance(data, list) and data else data)
    record = data if isinstance(data, dict) else {}
    if key := next((key for key in KEYS if is_chat(record.get(key))), None):
        yield translated(record[key], record)
    elif is_chat(data) or (not depth and is_message(data)):
        log = translated(data if isinstance(data, list) else [data], {})
        if not depth or any(m["role"] == "user" for m in log):  # not just a response's output
            yield log
    elif isinstance(data, dict):
        for part in data.values():
            yield from conversations_in(part, depth + 1)
    else:
        yield from conversations_among(data, depth + 1)


def refuse_by_name(entry: Any) -> None:
    for name, fields in UNREAD.items():
        if isinstance(entry, dict) and fields <= entry.keys() and not is_message(entry):
            raise KitError(f"This is {name}, which the kit does not read. {CONVERT}")


def conversations_among(records: list[Any], depth: int) -> list[Log]:
    """Return each record's conversations. One with none is unread if others like it had some."""
    logs: list[Log] = []
    read, unread = set(), []
    for record in records:
        shape = frozenset(record) if isinstance(record, dict) else type(record)
        if found := list(conversations_in(record, depth)):
            logs += found
            read.add(shape)
        else:
            unread.append(shape)
    if count := sum(shape in read for shape in unread):
        logs[0].unread["run with no conversation"] += count
    return logs


def is_chat(data: Any) -> bool:
    is_list_of_messages = isinstance(data, list) and any(map(is_message, data[:20]))
    return is_list_of_messages and not writer_of(within_limit(data))


def within_limit(messages: Any) -> Any:
    if len(messages) > MAX_MESSAGES:
        raise KitError(f"The limit is {MAX_MESSAGES:,} messages. Audit the opening part.")
    return messages


def as_plain_data(value: Any) -> Any:
    """Return a copy in plain dicts and lists, whatever objects an SDK made it of."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        return {key: as_plain_data(item) for key, item in value.items()}
    return list(map(as_plain_data, value)) if isinstance(value, list | tuple) else value
