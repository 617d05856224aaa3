"""The studies of the hub: what to hand over between shifts."""

from dataclasses import replace

from doomrot_kit.context.policies import full
from doomrot_kit.core.agent import Prompts
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setup import Setup
from doomrot_kit.course.hand_overs import HAND_OVERS
from doomrot_kit.course.tasks.hub import FIRST_SHIFT, WORLDS, Hub
from doomrot_kit.doom.game import SYSTEM
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Request
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

HAND_OVER = "Your shift is over. Write a short note for the next shift."
HAND_OVER_IN_PARTS = (
    "Your shift is over. For each door you tried, write one short line for the next shift: "
    "what you did, what you found, and when to try it again."
)
NOTE_TOKENS, NOTE_SEEDS = 96, range(3)
OTHER_SHIFTS = (1, 3, 6)


def probes(seed: int, model: Model) -> list[Request]:
    if seed not in NOTE_SEEDS:
        return []
    episode = run_episode(Setup(Hub.name, seed=seed, yardstick="oracle"), Hub(seed), full, model)
    shift = episode.transcript_at(FIRST_SHIFT + 1)
    instructions = HAND_OVER, HAND_OVER_IN_PARTS
    return [Prompts(SYSTEM).summary(shift, how, NOTE_TOKENS) for how in instructions]


RIVALS = [("records", other) for other in ("successes", "traces", "flags", "permanent")]
WATCHERS = [
    ("flags_watched", "flags"),
    ("records_watched", "records"),
    ("records_watched", "flags_watched"),
]
PAIRS = {"still": RIVALS, "changing": RIVALS + WATCHERS}  # in a still world no watcher speaks
HEADLINES = [
    ("still", "records", "successes", "repeat_knocks"),
    ("changing", "records", "permanent", "won"),
]


def compared(world: str, first: str, second: str, measure: str) -> Contrast:
    sides = Arm(Hub, first, world=world), Arm(Hub, second, world=world)
    return Contrast(*sides, measure, headline=(world, first, second, measure) in HEADLINES)


PILOT = Gate(
    [Arm(Hub, world=world) for world in WORLDS],
    name="hub_pilot",
    purpose="The competence gate: can the model find the exit from its whole transcript?",
)
STUDY = Plan(
    [Arm(Hub, policy, world=world) for world in WORLDS for policy in HAND_OVERS]
    + [Arm(Hub, p, world="still", shift=n) for p in ("successes", "records") for n in OTHER_SHIFTS]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        compared(world, first, second, measure)
        for world in WORLDS
        for first, second in PAIRS[world]
        for measure in ("won", "repeat_knocks", "missed_reopening", "tokens")
    ],
    PILOT,
    name="doors",
    purpose="Seven hand-overs between shifts, in a still world and in one that changes.",
    probes=probes,
)

STUDY_8B = Plan(
    [Arm(Hub, p, world="still") for p in ("successes", "records", "traces")]
    + [Arm(Hub, p, world="changing") for p in ("permanent", "records", "traces", "records_watched")]
    + [Arm(Hub, model="random", world=world) for world in WORLDS],
    range(20),
    [
        *(compared(*headline) for headline in HEADLINES),
        compared("still", "records", "traces", "repeat_knocks"),
        compared("changing", "records", "traces", "won"),
        compared("changing", "records_watched", "records", "won"),
    ],
    replace(PILOT, name="doors_8b_gate", ask_on_approach=False),
    name="doors_8b",
    purpose="Do a record, and its reopening condition, help a larger model with no watcher?",
    ask_on_approach=False,
    tests=(
        "Two headline tests, each a two-sided sign-flip test on per-seed differences at an alpha "
        "of 0.05. Repeat knocks in the still world, records minus successes: about 80% power for "
        "1.5 knocks, at the spread that SmolLM3 showed. Wins in the changing world, records minus "
        "permanent: 83% power for 80% against 30%.",
        "The other contrasts take the same test, with Holm's correction within a measure.",
    ),
)

PLANS = [PILOT, STUDY, STUDY_8B]
OWN_POLICIES = list(HAND_OVERS.values())
POLICY_STYLES = [
    ("traces", "Raw logs", "ink"),
    ("successes", "No note", "red"),
    ("permanent", "Bare facts", "amber"),
    ("records", "Records", "blue"),
    ("records_watched", "Records and a watcher", "sky"),
]
