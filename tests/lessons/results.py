"""Figures from the shipped studies. A selection that finds no game fails, and is never a zero."""

import re
import tomllib
from functools import cache

from doomrot_kit import load, stats
from doomrot_kit.course.figures import TASKS
from doomrot_kit.paths import DATA
from doomrot_kit.tasks.door import Door
from doomrot_kit.tasks.keycard import Keycard
from doomrot_kit.tasks.scene_studies import Distance, Reopening

WHOLE = {"policy": "full", "condition": "standard"}
EVICTED = {"policy": "evict", "condition": "standard"}
REPORTED = {task: rate for task, (*_, rate) in TASKS.items()}  # by the original study

study = cache(load)
report = cache(stats.Report.of)


def rows(table, query):
    selected = table.query(query)
    assert len(selected), f"No row has {query}"
    return selected


def table(name, **columns):
    """The study's rows that have these values. `None` selects a missing one."""
    terms = [f"`{c}`.isna()" if v is None else f"`{c}` == {v!r}" for c, v in columns.items()]
    return rows(study(name).episodes, " and ".join(terms) or "seed >= 0")


def games(name, **columns):
    chosen = set(table(name, **columns).episode)
    return [episode for episode in study(name).records if episode.setup.name in chosen]


def wins(name, **columns):
    return int(table(name, **columns).won.sum())


def right_in(name, player=None, **columns):
    """The right answers in each version of a study's scenes: the model's, or a script's."""
    return table(name, yardstick=player, **columns).groupby("version", sort=False).won.sum()


def score(name, **columns):
    return f"{wins(name, **columns)}/{len(table(name, **columns))}"


def seeds(name, **columns):
    return table(name, **columns).seed.nunique()


def contrast(name, comparison, measure="won"):
    """The row of a planned comparison: its value, low, high, p and holm_p."""
    query = f"comparison == {comparison!r} and measure == {measure!r}"
    (row,) = rows(report(name).paired, query).itertuples()
    return row


def deciding(episode):
    turns = [turn for turn in episode.log if turn.phase == "deciding"]
    assert turns
    return turns


def points(share):
    return round(100 * share)


def parrots_replies():
    """How many of the 8B model's replies after eviction are a parrot's, and of how many."""
    same = []
    for episode in games("confirmation_8b", **EVICTED):
        task = {"door": Door, "keycard": Keycard}[episode.setup.task](episode.setup.seed)
        same += [task.parrot(turn.prompt) == turn.intent for turn in deciding(episode)]
    return sum(same), len(same)


def first_wrong_sizes():
    """The prompt's size at the first wrong move of each long errand."""
    errands = games("maps", condition="6 steps", policy="full")
    return [next(t.prompt_tokens for t in episode.log if t.kind != "goal") for episode in errands]


def right_by_any_line(version):
    """How many right answers a script can expect, if it believes a random line about the thing."""
    written = tomllib.loads((DATA / "scenes" / "distance.toml").read_text("utf-8"))["history"]
    expected = 0
    for history, questions in zip(written, Distance.versions[version], strict=True):
        for thing, scene in zip(history["things"], questions, strict=True):
            about = [line for line in scene.lines if re.search(rf"\b{thing}\b", line)]
            expected += sum(scene.answer in re.findall(r"\w+", line) for line in about) / len(about)
    return round(expected)


def stale_notes():
    """In how many games the model's own map says that a finished step needs another pull."""
    own = games("own_notes", policy="own_map")
    return sum(any(re.search("Done:.*another pull", t.window[1]) for t in e.log) for e in own)


def misled_under_pin(name):
    (row,) = report(name).tests.filter(regex="pin.*wrong|wrong.*pin", axis=0).itertuples()
    return row


def hints_left_by_the_cut():
    """In how many unguessable scenes the cut output still holds the line about the cause."""
    written = tomllib.loads((DATA / "scenes" / "reopening.toml").read_text("utf-8"))["unguessable"]
    cut = Reopening.versions["cut output"]
    return sum(
        any(cause["logged"] in "\n".join(questions[0].lines) for cause in dead_end["causes"])
        for dead_end, questions in zip(written, cut, strict=False)
    )
