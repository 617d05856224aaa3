"""The errand's map policies, and their studies. The harness keeps the map, from the transcript."""

import re

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.map import Map
from doomrot_kit.context.policies import by_name
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.errand import COLOURS, LONG, RESULTS, SHORT, Errand, errand_objective


def chart(transcript: Lines, trusting: bool = False) -> Map:
    """Return the map after these lines. A `trusting` one takes every attempt for a success."""
    objective, *turns = transcript
    if not (objective.startswith("OBJECTIVE") and (order := colours_in(objective))):
        raise KitError("This policy maps the errand task, and needs its objective. Use that task.")
    errand = Map(objective)
    errand.open(*order, "exit")
    for number, line in enumerate(turns, 1):
        result, step = event_in(line)
        if step not in errand.steps and result != "shut":
            continue
        errand.attempt(step)
        errand.point(step, str(number))
        if result in ("on", "already") or trusting:
            errand.check(step, True)
        elif result == "jammed":
            errand.check(step, False)
        else:
            errand.rule_out(step, result)
        if result == "on":  # something moved, so what was shut may not be now
            errand.open(*(s for s in errand.ruled_out if s in (*order, "exit")))
    return errand


def colours_in(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if word in COLOURS]


def event_in(line: str) -> tuple[str, str]:
    for result, wording in RESULTS.items():
        if found := re.search(": " + wording.format(r"(\w+)"), line):
            return result, found[1]
    return "", ""


def drawn(errand: Map, window: Window, before: Lines = (), after: Lines = ()) -> list[str]:
    """Return the map's lines between others, without pointers, which one word cannot follow."""
    errand.pointers.clear()

    def prompt(text: str) -> list[str]:
        goal, *entries = text.splitlines()
        return [goal, *before, *entries, *after]

    return prompt(errand.render(window.budget, lambda text: window.count(prompt(text))))


def map_only(transcript: Lines, window: Window) -> list[str]:
    """Keep the map and the present."""
    return drawn(chart(transcript), window, after=transcript[-1:])


def both(transcript: Lines, window: Window) -> list[str]:
    """Keep the whole transcript, with the map just before the present."""
    return drawn(chart(transcript), window, transcript[1:-1], transcript[-1:])


def trusting_map(transcript: Lines, window: Window) -> list[str]:
    """Keep a map that moves on every attempt, and the present."""
    return drawn(chart(transcript, trusting=True), window, after=transcript[-1:])


def stale_map(transcript: Lines, window: Window) -> list[str]:
    """Keep the map as first drawn, and the present."""
    return drawn(chart(transcript[:1]), window, after=transcript[-1:])


def both_stale(transcript: Lines, window: Window) -> list[str]:
    """Keep the whole transcript, with the map as first drawn."""
    return drawn(chart(transcript[:1]), window, transcript[1:-1], transcript[-1:])


def misread_map(transcript: Lines, window: Window) -> list[str]:
    """Keep a faultless map of the wrong objective, which lacks its last switch."""
    order = chart(transcript[:1]).open_ends[:-1]
    misread = errand_objective(order[:-1] or order)
    return map_only([misread, *transcript[1:]], window)


def restart(transcript: Lines, window: Window) -> list[str]:
    """Start afresh half-way, with only the objective and what is in sight."""
    turn = len(chart(transcript[:1]).steps) // 2 + 2
    if len(transcript) <= turn:
        return list(transcript)
    sight = transcript[turn].rpartition("You see")[2]
    return [
        transcript[0],
        f"Turn {turn}: You were restarted. You see{sight}",
        *transcript[turn + 1 :],
    ]


def restart_with_map(transcript: Lines, window: Window) -> list[str]:
    """Restart in the same way, but keep a map before and after."""
    lines = restart(transcript, window)
    return drawn(chart(transcript), window, lines[1:-1], lines[-1:])


MAP_POLICIES = by_name(
    map_only, both, trusting_map, stale_map, both_stale, misread_map, restart, restart_with_map
)


# The studies


def pairs_on(steps: int) -> list[tuple[Arm, Arm]]:
    policies = [("map_only", "full"), ("both", "full"), ("trusting_map", "map_only")]
    policies += [("stale_map", "map_only"), ("restart_with_map", "restart")]
    if steps == SHORT:
        policies += [("both_stale", "full"), ("misread_map", "map_only")]
    pairs = [(Arm(Errand, a, steps=steps), Arm(Errand, b, steps=steps)) for a, b in policies]
    near_miss, plain = (Arm(Errand, steps=steps, filler=kind) for kind in ("near-miss", "plain"))
    return [*pairs, (near_miss, plain)]


PAIRS = pairs_on(LONG) + pairs_on(SHORT)
HEADLINE = Arm(Errand, "map_only", steps=LONG), Arm(Errand, steps=LONG), "won"

PILOT = Gate(
    [Arm(Errand, steps=SHORT)],
    name="errand_pilot",
    purpose="The competence gate: can the model run the short errand from its whole transcript?",
)
STUDY = Plan(
    [arm for first, second in PAIRS for arm in (second, first)]
    + [Arm(Errand, model="random", steps=steps) for steps in (SHORT, LONG)],
    range(16),
    [
        Contrast(first, second, measure, headline=(first, second, measure) == HEADLINE)
        for first, second in PAIRS
        for measure in ("won", "wasted_turns", "tokens")
    ],
    PILOT,
    name="maps",
    purpose="A map against the whole transcript, with nothing evicted.",
)


NOISE = (200, 1000, 4000)  # tokens
STEPS = 3  # the best of five designs in the pilot, though Granite 8B still fails the gate

SHORTEST, MIDDLE, LONGEST = (Arm(Errand, steps=STEPS, noise=tokens) for tokens in NOISE)
MAP = Arm(Errand, "map_only", steps=STEPS, noise=NOISE[-1])
FLOOR = Arm(Errand, model="random", steps=STEPS, noise=NOISE[-1])

BURIED = Plan(
    [SHORTEST, MIDDLE, LONGEST, MAP, FLOOR],
    range(20),
    [
        Contrast(MAP, LONGEST, headline=True),
        Contrast(LONGEST, SHORTEST, name="longest transcript minus shortest"),
        Contrast(MIDDLE, SHORTEST, name="middle transcript minus shortest"),
        Contrast(MAP, LONGEST, "wasted_turns"),
        Contrast(LONGEST, SHORTEST, "wasted_turns", name="longest transcript minus shortest"),
    ],
    Gate([SHORTEST], name="buried_gate"),
    name="buried",
    purpose="A map against the whole transcript, as the same events sink among near misses.",
    tests=(
        "The one headline test: wins with the map minus wins with the whole transcript, among "
        "4,000 tokens of noise, by a two-sided sign-flip test on per-seed differences. Alpha is "
        "0.05. It has 86% power for 95% against 50%.",
        "The other contrasts take the same test, with Holm's correction within a measure. The map "
        "is shorter than the transcript, and also names the next step. So only a fall from the "
        "shortest transcript to the longest shows that the position is buried.",
    ),
)
