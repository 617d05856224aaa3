"""Coding agents' own transcripts, read as they happened: one branch, with each compaction.

Claude Code's, Codex's and pi's are read here. The library agent-trajectory reads the others.
"""

import json
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from doomrot_kit.auditing.dialects import Compaction, Log, add_to, as_blocks
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.formats import all_text, parts_of

Entry = dict[str, Any]

SIGNS: dict[str, Callable[[Entry], object]] = {  # an entry that only this writer makes
    "claude-code": lambda e: "parentUuid" in e and "message" in e,
    "codex": lambda e: e.get("type") in ("session_meta", "response_item") and "payload" in e,
    "droid": lambda e: e.get("type") == "session_start",
    "pi": lambda e: e.get("type") == "message" and isinstance(e.get("message"), dict),
    "copilot-cli": lambda e: e.get("type") in ("session.start", "user.message"),
    "cursor": lambda e: "role" in e and isinstance(e.get("message"), dict),
    "letta-code": lambda e: e.get("kind") == "user" and "text" in e,
    "openhands": lambda e: e.get("kind") == "MessageEvent",
    "atif": lambda e: str(e.get("schema_version")).startswith("ATIF"),
    "gemini-cli": lambda e: {"sessionId", "projectHash", "messages"} <= e.keys(),
    "opencode": lambda e: "info" in e and "'parts':" in str(e.get("messages"))[:2000],
}
IN_ONE_DOCUMENT = ("atif", "gemini-cli", "opencode")
# These look like a part of the conversation, but are copies, or for the screen or an extension.
NEVER_SENT = {"system", "progress", "queue-operation", "api-request-blob"}  # Claude Code's
NEVER_SENT |= {"event_msg", "ghost_snapshot", "custom"}  # Codex's, and pi's
CLAUDE_CODE_SENDS = ("user", "assistant", "attachment")
# What Claude Code adds in the user's role. An older transcript, or a request, has only these marks.
TAGS = r"system-reminder|task-notification|teammate-message|user-prompt-submit-hook"
TAGS += r"|(?:local-)?command-\w+|bash-\w+|ide_\w+"
ADDED = re.compile(
    rf"^[ \t]*(?:<({TAGS})\b[^>]*>.*?</\1>[ \t]*)+|^\[Request interrupted[^\]\n]*\]",
    re.DOTALL | re.MULTILINE,
)


def writer_of(data: Any) -> str | None:
    entries = [e for e in data[:200] if isinstance(e, dict)] if isinstance(data, list) else [data]
    for writer, sign in SIGNS.items():
        if (writer in IN_ONE_DOCUMENT) == isinstance(data, dict) and any(map(sign, entries)):
            return writer
    return None


def from_transcript(data: Any, writer: str) -> Log:
    """Return the whole history. A reader yields messages, and marks where compactions were."""
    log = Log()
    log.is_transcript = True
    if writer in READERS:
        said = READERS[writer]([entry for entry in data if isinstance(entry, dict)], log)
    else:
        said = by_library(data, writer)
    for number, message in enumerate(said, 1):
        if message.get("role") == "mark":
            log.append(message)
        else:
            add_to(log, message, number, in_pieces=True)
    log.put_in_order()
    marked, places = list(log), dict[object, int]()
    log.clear()
    for message in marked:
        if message["role"] != "mark":
            log.append(message)
        elif "summary" in message:
            kept_from = places.get(message.get("kept_from"), len(log))
            log.compactions.append(Compaction(len(log), kept_from, message["summary"]))
        else:
            places[message["name"]] = len(log)
    return log


def by_harness(content: Any) -> Entry:
    """Return a message that the model saw, and that no person wrote."""
    return {"role": "system", "content": content}


def pass_over(entry: Entry, log: Log) -> None:
    """Count an entry as unread, unless it holds no message and has no place in the conversation."""
    inner = [value for value in entry.values() if isinstance(value, dict)]
    has_message = any(one.get(key) for one in [entry, *inner] for key in ("message", "content"))
    kind, has_a_place = str(entry.get("type")), "parentUuid" in entry
    if (has_message or has_a_place) and kind not in NEVER_SENT:
        log.unread[kind] += 1


def last_branch(ids: list[Any], parents: list[Any]) -> set[int]:
    """Return the places on the way from the last entry back to the root.

    An entry whose parent is not in the file, as in an older log, follows the one before it.
    """
    places = {its_id: place for place, its_id in enumerate(ids)}
    branch, at = set(), len(ids) - 1
    while at >= 0 and at not in branch:
        branch.add(at)
        if ids[at] and parents[at] is None:
            break
        at = places.get(parents[at] or "", at - 1)
    return branch


def note_abandoned(count: int, log: Log) -> None:
    if count:
        log.notes.append(f"Entries on a branch that was abandoned, and so left out: {count}.")


def claude_code(everything: list[Entry], log: Log) -> Iterator[Entry]:
    entries = [entry for entry in everything if "parentUuid" in entry or "attachment" in entry]
    for entry in everything:
        if entry.get("type") not in CLAUDE_CODE_SENDS:
            pass_over(entry, log)
    if main := [entry for entry in entries if not entry.get("isSidechain")]:
        if side := len(entries) - len(main):
            note = f"Sub-agents have windows of their own. Their {side} lines are left out."
            log.notes.append(note)
        entries = main
    while entries and entries[-1].get("type") not in CLAUDE_CODE_SENDS:
        entries.pop()
    yield from system_prompt_in(entries, log)
    # A version that saves the text of each attachment that it sends did not send the others.
    renders = {entry.get("version") for entry in entries if "rendered" in entry}
    parents = [entry.get("parentUuid") or entry.get("logicalParentUuid") for entry in entries]
    branch = last_branch([entry.get("uuid") for entry in entries], parents)
    # A reply's parallel calls, and their results, each hang off the branch.
    replies = {entries[i]["message"].get("id") for i in branch if "message" in entries[i]} - {None}
    calls: set[str | None] = set()
    abandoned = 0
    for place, entry in enumerate(entries):
        is_message = entry["type"] in ("user", "assistant")
        message = {"role": entry["type"]} | entry["message"] if is_message else {}
        parts = parts_of(message) if message else []
        answers = any(part.kind == "result" and part.call_id in calls for part in parts)
        if not (place in branch or answers or message.get("id") in replies):
            abandoned += bool(parts)
        elif "attachment" in entry:
            yield from from_attachment(entry, entry.get("version") in renders)
        elif entry.get("isCompactSummary"):
            yield {"role": "mark", "summary": all_text(message["content"])}
        elif entry["type"] == "user":
            yield from by_author(message["content"], entry)
        elif parts:
            calls |= {part.call_id for part in parts if part.kind == "call"}
            yield message
    note_abandoned(abandoned, log)


def system_prompt_in(entries: list[Entry], log: Log) -> Iterator[Entry]:
    """Yield the system prompt as it was last saved, and give the log the last tools."""
    latest: Entry = {}
    for attachment in (entry.get("attachment") or {} for entry in entries):
        if attachment.get("type") == "prompt_snapshot":
            latest |= attachment  # some leave the tools out
    log.tools = latest.get("tools") or []
    if text := all_text([latest.get("cliPrefix"), latest.get("systemPrompt")]):
        yield by_harness(text)


def from_attachment(entry: Entry, is_rendered: bool) -> Iterator[Entry]:
    """Yield what the model saw of an attachment. What a person types mid-turn is saved as one."""
    attachment = entry["attachment"]
    kind, sent = attachment.get("type"), entry.get("rendered") if is_rendered else attachment
    if kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        yield from by_author(attachment["prompt"], entry | attachment)
    elif sent and kind != "prompt_snapshot":
        yield by_harness(all_text(sent))


def by_author(content: Any, record: Entry) -> Iterator[Entry]:
    """Yield what was sent in the user's role, as the person's text and then the harness's."""
    blocks = as_blocks(content)
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    # Older versions give no origin, and put advice after a notice's closing tag.
    origin = record.get("origin") or {"kind": "human"}
    if record.get("isMeta") or origin["kind"] != "human" or text.startswith("<task-notification>"):
        yield by_harness(content)
        return
    typed, added = typed_and_added(text)
    others = [block for block in blocks if block["type"] != "text"]  # results, and pictures
    if typed or others:
        yield {"role": "user", "content": others + (as_blocks(typed) if typed else [])}
    if added:
        yield by_harness(added)


def typed_and_added(text: str) -> tuple[str, str]:
    """Return what a person wrote of a user's message, and what the harness did."""
    typed, added = ADDED.sub("", text).strip(), "\n".join(part[0] for part in ADDED.finditer(text))
    command = re.findall(r"<command-(?:name|args)>(.*?)</command-", added, re.DOTALL)
    if any(command[1:]):  # a slash command with arguments is a request
        return " ".join([*command, typed]).strip(), ""
    return typed, added


def codex(entries: list[Entry], log: Log) -> Iterator[Entry]:
    said: list[Entry] = []
    for entry in entries:
        kind, payload = entry.get("type"), entry.get("payload") or {}
        if kind == "session_meta":
            if text := all_text(payload.get("base_instructions")):
                said.append(by_harness(text))
        elif payload.get("type") == "thread_rolled_back":
            requests = [i for i, item in enumerate(said) if item.get("role") == "user"]
            if undone := requests[max(0, len(requests) - payload["num_turns"]) :]:
                note_abandoned(len(said) - undone[0], log)
                del said[undone[0] :]
        elif kind == "compacted" or payload.get("type") in ("compaction", "compaction_summary"):
            kept = [payload, *(payload.get("replacement_history") or [])]
            is_hidden = any(i.get("encrypted_content") and i["type"] != "reasoning" for i in kept)
            said.append({"role": "mark", "summary": None if is_hidden else all_text(payload)})
        elif kind != "response_item" or payload.get("type") in NEVER_SENT:
            pass_over(payload if kind == "response_item" else entry, log)
        elif payload.get("role") == "user" and is_injected(parts_of(payload)[0].text):
            said.append(by_harness(payload["content"]))
        else:
            said.append(payload)
    return iter(said)


def is_injected(text: str) -> bool:
    return bool(re.match(r"(?s)# AGENTS\.md instructions|<(\w+_\w+|skill)>.*</\w+>\s*$", text))


def pi(entries: list[Entry], log: Log) -> Iterator[Entry]:
    branch = last_branch([e.get("id") for e in entries], [e.get("parentId", "") for e in entries])
    note_abandoned(sum("message" in e for i, e in enumerate(entries) if i not in branch), log)
    for place in sorted(branch):
        entry = entries[place]
        kind, message = entry.get("type"), entry.get("message") or {}
        if kind == "compaction":
            first = entry.get("firstKeptEntryId", entry.get("firstKeptEntryIndex"))
            yield {"role": "mark", "summary": entry["summary"], "kept_from": first}
            continue
        yield from ({"role": "mark", "name": name} for name in (place, entry.get("id", place)))
        if kind in ("branch_summary", "custom_message"):
            yield by_harness(entry.get("summary") or entry["content"])
        elif kind != "message":
            pass_over(entry, log)
        elif message["role"] == "toolResult":
            status = "error" if message.get("isError") else "success"
            call_id = message["toolCallId"]
            yield message | {"role": "tool", "tool_call_id": call_id, "status": status}
        elif message["role"] in ("user", "assistant"):
            yield message
        elif message["role"] == "system":
            log.tools += message.get("toolsAdded") or []
            if text := all_text([message.get("content"), message.get("sections")]):
                yield by_harness(text)
        elif message["role"] not in ("bashExecution", "custom", "hookMessage"):
            log.unread[message["role"]] += 1
        elif not message.get("excludeFromContext"):
            yield by_harness(all_text([message.get(k) for k in ("command", "output", "content")]))


READERS = {"claude-code": claude_code, "codex": codex, "pi": pi}


def by_library(data: Any, writer: str) -> Iterator[Entry]:
    try:
        trajectory = import_module("trajectory")
    except ImportError:
        advice = "In the kit's folder, run: pip install -e '.[logs]'"
        raise KitError(f"Reading {writer}'s logs needs the extra `logs`. {advice}") from None
    is_one_document = writer in (*IN_ONE_DOCUMENT, "openhands")
    whole = {"maxCharacters": None}
    try:
        read = trajectory.normalize_transcript(
            source=writer,
            transcript=json.dumps(data) if is_one_document else "\n".join(map(json.dumps, data)),
            bounds={"toolArguments": whole, "toolResults": whole},
            filters={"systemMessages": "include"},
        )
    except trajectory.NodeUnavailableError:
        raise KitError(f"Reading {writer}'s logs needs Node.js 20 or later. Install it.") from None
    except (trajectory.NormalizationError, trajectory.TrajectoryRuntimeError) as error:
        raise KitError(f"This looks like a log of {writer}'s, but: {error}") from None
    for record in read["records"][1:]:
        if record["role"] == "reasoning":
            yield {"role": "assistant", "reasoning_content": record["content"]}
        elif record["role"] == "observation":
            yield by_harness(record["content"])
        else:
            yield record
