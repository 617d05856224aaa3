"""The studies of the errand: a map against the whole transcript."""

from doomrot_kit.context.policies import full
from doomrot_kit.context.window import Window
from doomrot_kit.core.agent import Prompts
from doomrot_kit.core.loop import run_episode
from doomrot_kit.core.setup import Setup
from doomrot_kit.course.errand_maps import MAP_POLICIES, map_only
from doomrot_kit.course.tasks.errand import LONG, SHORT, Errand
from doomrot_kit.doom.game import SYSTEM
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Request
from doomrot_kit.models.scripted import Scripted
from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan

WHAT_IS_RULED_OUT = "Which switches are ruled out right now? Name only their colours."
WRITE_A_MAP = "Write a short note for your replacement: goal, done, still to do, ruled out."
NOTE_TOKENS, NOTE_SEEDS = 96, range(3)


def fumbled(seed: int, model: Model) -> list[str]:
    """Return a transcript with a wrong start, three switches on, and then two wrong pulls."""
    task = Errand(seed, LONG)
    order, switches = task.order, task.level.switches
    pulls = [colour for colour in order[:3] for _ in range(2 if switches[colour].jams else 1)]
    moves = [order[1], *pulls, order[5], order[4]]
    replies = iter(moves)
    fumbler = Scripted("fumbler", lambda request: next(replies, "explore"), model.counter)
    episode = run_episode(Setup(task.name, seed=seed), task, full, fumbler)
    return episode.transcript_at(len(moves) + 1)


def probes(seed: int, model: Model) -> list[Request]:
    transcript, prompts = fumbled(seed, model), Prompts(SYSTEM)
    views = transcript, map_only(transcript, Window(None, len))
    requests = [prompts.summary(lines, WHAT_IS_RULED_OUT) for lines in views]
    if seed in NOTE_SEEDS:
        requests.append(prompts.summary(transcript, WRITE_A_MAP, NOTE_TOKENS))
    return requests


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
    probes=probes,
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

PLANS = [PILOT, STUDY, BURIED]
OWN_POLICIES = list(MAP_POLICIES.values())
POLICY_STYLES = [
    ("map_only", "Map", "sky"),
    ("both", "Map and transcript", "sky"),
    ("trusting_map", "Map with no checks", "amber"),
]
