"""Noise for the errand: a log of other squads' switches, in which every line is a near miss."""

from collections.abc import Sequence
from random import Random

LOG_LINE = (
    "[radio] other_squad={squad} building={building} switch={switch} result={result} next={then}"
)
TOKENS_PER_LINE = 23  # on average, in Granite's tokens
SQUADS = ("Alpha", "Bravo", "Delta", "Echo", "Kilo", "Lima", "Tango", "Victor")


def radio_log(tokens: float, colours: Sequence[str], luck: Random) -> str:
    """Return about so many tokens of log, and a line at least.

    With the same luck, a longer log starts with the shorter one.
    """
    lines = []
    for _ in range(max(1, round(tokens / TOKENS_PER_LINE))):
        switch, following = luck.sample(colours, 2)
        result = luck.choice(["on", "on", "jammed"])
        lines.append(
            LOG_LINE.format(
                squad=luck.choice(SQUADS),
                building=luck.randrange(2, 10),
                switch=switch,
                result=result,
                then=following if result == "on" else switch,
            )
        )
    return "\n".join(lines)
