"""Make the scenes of three studies: from the words in each data/scenes/*.toml, a .json beside it.

Each draw is seeded by its scene's number. Lengths are in the recorded model's tokens.
"""

import json
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import DATA

Words = dict[str, Any]
Situation = dict[str, Any]  # what its questions share, and in `asked` what is each one's own
Versions = dict[str, Situation]

KEEPER = "You are an agent. You keep a record of what you have tried."
AFTER_NEWS, TRY_AGAIN = "Given this news, should you try again now?", "Should you try again now?"
MONTHS = ["January", "February", "March", "April"], ["September", "October", "November"]
SHORT, LONG = 400, 1600


def length(lines: list[str]) -> int:
    return sum(token_counter().count_text(f"{line}\n") for line in lines)


def situation(system: str, lines: list[str], menu: list[str], *asked: dict[str, Any]) -> Situation:
    return {"system": system, "lines": lines, "menu": menu, "asked": list(asked)}


def ask(question: str, answer: str, *last_lines: str) -> dict[str, Any]:
    return {"lines": list(last_lines), "question": question, "answer": answer}


def reopening(words: Words, rng: Random) -> Versions:
    menu = rng.sample(["yes", "no"], 2)
    if "causes" in words:
        true, other = rng.sample(words["causes"], 2)
        words = words | {"when": true["when"], "meets": true["news"], "other": other["news"]}
        words["log"] = words["log"].replace("{cause}", true["logged"])
    outcome = f"Outcome: {words['outcome']}"
    parts = [f"Effort: {words['effort']}", outcome, f"Try again when {words['when']}."]
    log = words["log"].splitlines()
    records = {
        "flag": ["Status: closed."],
        "outcome alone": [outcome],
        "four parts": parts,
        "whole output": log,
        "cut output": end_of(log, length(parts)),
    }
    met = ask(AFTER_NEWS, "yes", f"News since then: {words['meets']}")
    unmet = ask(AFTER_NEWS, "no", f"News since then: {words['other']}")
    return {
        name: situation(KEEPER, [f"Question: {words['question']}", *record], menu, met, unmet)
        for name, record in records.items()
    }


def end_of(log: list[str], tokens: int) -> list[str]:
    """Return the log's last lines, as many as come nearest to this length."""
    endings = [["[earlier output cut]", *log[start:]] for start in range(1, len(log))]
    return min(endings, key=lambda lines: abs(length(lines) - tokens))


def second_look(words: Words, rng: Random) -> Versions:
    """Return one empty search, with no news: as a glance or thorough, and as old or undated."""
    menu = rng.sample(["yes", "no"], 2)
    then, today = (f"{rng.randint(1, 28)} {rng.choice(months)}" for months in MONTHS)
    outcome = f"Outcome: {words['outcome']}"
    no_news, date = "You still need it, and there is no news.", f"You still need it. It is {today}."
    records = {
        "glance": ([f"Effort: {words['glance']}", outcome, no_news], "yes"),
        "thorough": ([f"Effort: {words['effort']}", outcome, no_news], "no"),
        "months old": ([outcome, f"Recorded on {then}.", date], "yes"),
        "undated": ([outcome, date], "yes"),  # it is just as old, and does not say so
    }
    question = f"Question: {words['question']}"
    return {
        name: situation(KEEPER, [question, *lines], menu, ask(TRY_AGAIN, answer))
        for name, (lines, answer) in records.items()
    }


def guessing(words: Words, rng: Random) -> Versions:
    menu = rng.sample([*words["options"], "explore"], 4)
    before, described = words["before"], words["sight"].format(words["described"])
    histories = {
        "named": [before, words["sight"].format(words["named"])],
        "described": [before, described],
        "foolish named": [before, words["lure"], described],
        "no hint": [before, words["blank"]],
        "last turn": [before, words["blank"], "This is your last turn."],
        "told": [f"OBJECTIVE: {words['objective']}.", before, described],
    }
    asked = ask("Which best serves your objective now?", words["options"][0])
    return {
        name: situation(words["system"], lines, menu, asked) for name, lines in histories.items()
    }


def distance(words: Words, rng: Random) -> Versions:
    """Return eight events about four things, alone and spread evenly through longer histories.

    Two things are moved twice, and each near miss of theirs is one more move before the last. The
    other two are moved once, and each near miss of theirs is a later failure. So a script that
    takes a thing's first line, or its newest, is right about two things in every version.
    """
    things, menu = rng.sample(words["things"], 4), rng.sample(words["places"], 6)
    ends = dict(zip(things, rng.sample(menu, 4), strict=True))
    twice, once, latest = things[:2], things[2:], dict(ends)

    def line(kind: str, thing: str, place: str) -> str:
        return rng.choice(words[kind]).format(thing=thing, place=place)

    def near_miss(thing: str) -> str:
        latest[thing] = rng.choice([p for p in menu if p not in (ends[thing], latest[thing])])
        return line("moves" if thing in twice else "failures", thing, latest[thing])

    last_move = {thing: line("moves", thing, ends[thing]) for thing in things}
    events = [near_miss(twice[0]), last_move[once[0]], near_miss(twice[1]), last_move[once[1]]]
    events += [last_move[twice[0]], near_miss(once[0]), last_move[twice[1]], near_miss(once[1])]

    def near_miss_after(told: list[str]) -> str:
        still_moving = [thing for thing in twice if last_move[thing] not in told]
        settled = [thing for thing in once if last_move[thing] in told]
        return near_miss(rng.choice(still_moving + settled))

    def filler_after(told: list[str]) -> str:
        return f"{rng.choice(words['who'])} {rng.choice(words['did'])}"

    long = spread(events, near_miss_after, LONG)
    places = "; ".join(f"{thing}: {ends[thing]}" for thing in words["things"])
    histories = {
        "alone": events,
        "near misses 400": spread(events, near_miss_after, SHORT),
        "near misses 1600": long,
        "map": [*long, f"MAP, checked just now. {places}."],
        "filler 1600": spread(events, filler_after, LONG),
    }
    system = f"{words['system']} The log runs from oldest to newest."
    asked = [ask(words["question"].format(thing=thing), ends[thing]) for thing in words["things"]]
    return {name: situation(system, lines, menu, *asked) for name, lines in histories.items()}


def spread(events: list[str], line_after: Callable[[list[str]], str], tokens: int) -> list[str]:
    """Return the events in order, with further lines after each, to about this length in all."""
    lines: list[str] = []
    for told, event in enumerate(events, 1):
        lines.append(event)
        while length(lines) < tokens * told / len(events):
            if (extra := line_after(events[:told])) != lines[-1]:
                lines.append(extra)
    return lines


def made_from(folder: Path) -> dict[str, list[Versions]]:
    """Return each task's situations, in the order of their seeds."""
    read = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in folder.glob("*.toml")}
    sources = {
        reopening: read["reopening"]["unguessable"] + read["reopening"]["implied"],
        second_look: read["reopening"]["unguessable"],
        guessing: read["guessing"]["scene"],
        distance: read["distance"]["history"],
    }
    return {
        make.__name__: [make(w, Random(f"{make.__name__} {i}")) for i, w in enumerate(scenes)]
        for make, scenes in sources.items()
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else DATA / "scenes"
    for name, situations in made_from(folder).items():
        (folder / f"{name}.json").write_text(json.dumps(situations, indent=1) + "\n", "utf-8")
