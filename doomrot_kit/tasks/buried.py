"""The plan that asks whether an agent gets lost in a long transcript that still fits its window."""

from doomrot_kit.studies.plan import Arm, Contrast, Gate, Plan
from doomrot_kit.tasks.errand import LONG, Errand

NOISE = (200, 1000, 4000)  # tokens

SHORTEST, MIDDLE, LONGEST = (Arm(Errand, steps=LONG, noise=tokens) for tokens in NOISE)
MAP = Arm(Errand, "map_only", steps=LONG, noise=NOISE[-1])
FLOOR = Arm(Errand, model="random", steps=LONG, noise=NOISE[-1])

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

PLANS = [BURIED]
