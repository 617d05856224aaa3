"""The course's recurring picture: a transcript, and the part of it that the model gets to see."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from markupsafe import Markup

from doomrot_kit.context.window import Lines
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.tokens import is_estimate
from doomrot_kit.show.markup import bar, panel, tag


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
        fates = []
        matcher = SequenceMatcher(None, self.transcript, self.lines, autojunk=False)
        for change, start, end, new_start, new_end in matcher.get_opcodes():
            fate = "kept" if change == "equal" else "evicted"
            fates += [(fate, line) for line in self.transcript[start:end]]
            if change != "equal":
                fates += [("written", line) for line in self.lines[new_start:new_end]]
        return [*fates, ("fixed", self.question)] if self.question else fates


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
