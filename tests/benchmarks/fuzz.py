"""Damage good inputs at random. Each must give a result or a KitError, or this exits with 1.

python tests/benchmarks/fuzz.py replies|logs|csv SECONDS [LOG ...]
"""

import json
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from random import Random
from time import monotonic

from doomrot_kit import ClosedDoors, KitError, Map, audit, fit, load, read_log, stats
from doomrot_kit.models.calls import call_in, read_call, read_intent
from doomrot_kit.paths import LESSONS

PIECES = [*"{}[]\"',;:\t\r\n\\\0|.-é北\ud83d\ufeff", "<think>", "</think>", "null", "1e999", "NaN"]
PIECES += ["9" * 5000, "[" * 2000, "north", "not ", "TRUE", "won", "<tool_call>", "-1", "  "]
VALUES = [None, True, 0, -1.5, "", "tool", "user", "assistant", "\ud83d", [], {}, [None], [{}]]
CALL = {"name": "check_step", "arguments": {"step": "blue", "done": True}}
REPLIES = ["<think>Not south.</think>\n**North**", f"<tool_call>{json.dumps(CALL)}</tool_call>"]


def damaged_text(text, luck):
    for _ in range(luck.randint(1, 4)):
        at = luck.randrange(len(text) + 1)
        text = text[:at] + luck.choice(["", *PIECES]) + text[at + luck.choice([0, 0, 1, 9]) :]
    return text


def damaged(data, luck):
    """The same JSON, with one part replaced, removed or cut short."""
    if not (isinstance(data, dict | list) and data and luck.random() < 0.9):
        is_text = isinstance(data, str) and luck.random() < 0.5
        return damaged_text(data, luck) if is_text else luck.choice(VALUES)
    data = data.copy()
    key = luck.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if luck.random() < 0.1:
        del data[key]
    else:
        data[key] = damaged(data[key], luck)
    return data


def shortened(data):
    if isinstance(data, dict):
        return {key: shortened(value) for key, value in data.items()}
    if isinstance(data, list):
        return [shortened(value) for value in data[:8]]
    return data[:400] if isinstance(data, str) else data


def replies(luck, folder, files):
    while True:
        reply = damaged_text(luck.choice(REPLIES), luck)

        def attempt(reply=reply):
            read_intent(reply, ("north", "south"))
            name, arguments = call_in(read_call(reply) or "")
            for notes in (Map("Win."), ClosedDoors()):
                notes.handle(damaged({"name": name, "arguments": arguments}, luck))
                str(notes)

        yield attempt


def logs(luck, folder, files):
    samples = []
    for file in map(Path, files or [LESSONS / "hotfix.json"]):
        lines = file.read_text("utf-8").splitlines()
        is_lines = file.suffix == ".jsonl"
        samples.append(
            shortened(list(map(json.loads, lines)) if is_lines else json.loads("".join(lines)))
        )
    while True:
        (file := folder / "log.json").write_text(json.dumps(damaged(luck.choice(samples), luck)))

        def attempt(file=file):
            fit(read_log(file)[0], "ledger", 600)
            str(audit(file, 600, policies=["pin", "ledger"]))

        yield attempt


def csv(luck, folder, files):
    columns = ["task", "policy", "budget", "seed", "won", "outcome", "objective_on_arrival"]
    table = load("rot").episodes.query("seed < 2 and budget < 170")[columns]
    while True:
        text = damaged_text(table.to_csv(index=False, sep=luck.choice(",;\t")), luck)
        encoding = luck.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
        (file := folder / "runs.csv").write_bytes(text.encode(encoding, "replace"))
        yield lambda file=file: str(stats.Report.of(file))


def main(target, seconds, *files):
    warnings.simplefilter("ignore")
    end, tried, refused, crashes = monotonic() + float(seconds), 0, 0, set()
    with tempfile.TemporaryDirectory() as folder:
        attempts = {"replies": replies, "logs": logs, "csv": csv}[target]
        for attempt in attempts(Random(0), Path(folder), files):
            tried += 1
            try:
                attempt()
            except KitError:
                refused += 1
            except Exception as error:
                if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in crashes:
                    crashes.add(place)
                    traceback.print_exc(limit=-4)
            if monotonic() > end:
                break
    print(f"{target}: {tried:,} inputs, {refused:,} refused, {len(crashes)} kinds of crash")
    return bool(crashes)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
