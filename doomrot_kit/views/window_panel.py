"""The course's recurring picture: a transcript, and the part of it that the model gets to see."""

from bisect import bisect_left
from dataclasses import dataclass

from markupsafe import Markup

from doomrot_kit.context.window import Lines
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.tokens import is_estimate
from doomrot_kit.views.markup import bar, panel, tag


@dataclass(frozen=True)
class WindowView:
    title: str
    objective: str
    transcript: Lines
    lines: Lines
    tokens: int
    budget: int | None
    question: str = ""
    estimated: bool = False
    cut_by_server: bool = False

    @classmethod
    def of(cls, episode: Episode, number: int, title: str = "What the model sees") -> "WindowView":
        turn = episode.log[number - 1]
        return cls(
            title=title,
            objective=episode.objective,
            transcript=episode.transcript_at(number),
            lines=turn.window,
            tokens=turn.prompt_tokens,
            budget=episode.setup.budget,
            question=turn.question,
            estimated=is_estimate(episode.tokenizer),
            cut_by_server=turn.cut_by_server,
        )

    @property
    def verdict(self) -> tuple[str, str]:
        """The objective's fate, in words and as a tone."""
        if self.cut_by_server:
            return "cut by the server", "bad"
        if any(self.objective in line for line in self.lines):
            return "objective in view", "gold"
        return "objective gone" if self.objective in self.transcript else "never told", "bad"

    @property
    def size(self) -> str:
        used = f"about {self.tokens}" if self.estimated else self.tokens
        return f"{used} of {self.budget} tokens" if self.budget else f"{used} tokens, no budget"

    def fates(self) -> list[tuple[str, str]]:
        """Return each line in order: kept, evicted, or written by the policy."""
        fates: list[tuple[str, str]] = []
        next_said = next_shown = 0
        ends = len(self.transcript), len(self.lines)
        for said, shown in [*kept_places(self.transcript, self.lines), ends]:
            fates += [("evicted", line) for line in self.transcript[next_said:said]]
            fates += [("written", line) for line in self.lines[next_shown:shown]]
            fates += [("kept", line) for line in self.transcript[said : said + 1]]
            next_said, next_shown = said + 1, shown + 1
        return [*fates, ("fixed", self.question)] if self.question else fates


def kept_places(transcript: Lines, lines: Lines) -> list[tuple[int, int]]:
    """Return each kept line's place in both lists: the most lines that are in the same order.

    Of two equal lines the newer counts as kept, since policies drop the old. difflib would
    take the older.
    """
    places: dict[str, list[int]] = {}
    for said, line in enumerate(transcript):
        places.setdefault(line, []).append(said)
    # Working back from the last line: of the matches of each length, the one that starts latest.
    matches: list[list[tuple[int, int]]] = [[]]
    for shown in reversed(range(len(lines))):
        for said in places.get(lines[shown], []):
            length = bisect_left(matches, -said, lo=1, key=lambda match: -match[0][0])
            longer = [(said, shown), *matches[length - 1]]
            if length == len(matches):
                matches.append(longer)
            else:
                matches[length] = longer
    return matches[-1]


def window_panel(view: WindowView) -> Markup:
    words, tone = view.verdict
    share = view.tokens / view.budget if view.budget else 0
    gauge = tag("p.gauge", bar(share, "bad" if share > 1 else "cool"), tag("span", view.size))
    lines = tag("div.lines", tag("ul", *line_items(view)), tabindex=0)
    return panel(view.title, gauge, lines, aside=tag(f"b.{tone}", words))


def line_items(view: WindowView) -> list[Markup]:
    items = []
    for fate, line in view.fates():
        kind = f"{fate}.objective" if view.objective in line else fate
        items.append(tag(f"li.{kind}", tag("del", line, title=line) if fate == "evicted" else line))
    return items
