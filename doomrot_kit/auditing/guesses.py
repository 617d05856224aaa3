"""Ask a model for a fact several times, with the fact in view and without it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from doomrot_kit.auditing.facts import Fact, plain
from doomrot_kit.auditing.replay import Replay
from doomrot_kit.context.errors import KitError, ServerError, require_whole
from doomrot_kit.context.formats import INSTRUCTORS
from doomrot_kit.context.lines import text_of
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Request, without_thinking
from doomrot_kit.models.opening import open_model
from doomrot_kit.models.scripted import YARDSTICKS

SAMPLES, REPLY_TOKENS, MOSTLY = 5, 16, 0.8
SYSTEM = "You are a helpful assistant."
HOW = "Reply with the answer alone, not a sentence. If you cannot tell, reply: unknown"
UNSURE = re.compile(
    r"^n/a$|\?$|\b(unknown|unsure|unclear|unable|unavailable|unspecified|sorry|no idea)\b|"
    r"(\b(not|no|cannot|lack|insufficient|missing)|n't)\b.{0,30}\b(know|tell|say|see|find|have|sure"
    r"|determin|given|provid|specifi|mention|stated|availab|access|recall|remember|inform|record)"
)


@dataclass(frozen=True)
class Guess:
    fact: Fact
    told: list[str]  # the replies with the fact in view
    untold: list[str]

    def right(self, replies: Sequence[str]) -> int:
        answer = Fact(self.fact.answer or self.fact.text)
        return sum(answer.is_in(reply) for reply in committed(replies))

    @property
    def verdict(self) -> str:
        enough = MOSTLY * len(self.untold)
        if self.right(self.untold) >= enough:
            return "lost but guessable"
        if self.right(self.told) <= len(self.told) / 2:
            return "unclear"  # it fails even when told, so the question is at fault
        wrong = [reply for reply in committed(self.untold) if not self.right([reply])]
        agreeing = max((sum(map(Fact(reply).is_in, wrong)) for reply in wrong), default=0)
        return "confidently wrong" if agreeing >= max(2, enough) else "lost"

    def row(self) -> dict[str, object]:
        return {
            "fact": self.fact.text,
            "verdict": self.verdict,
            "right_with": self.right(self.told),
            "right_without": self.right(self.untold),
            "samples": len(self.untold),
            "said_with": self.told,
            "said_without": self.untold,
        }


def committed(replies: Sequence[str]) -> list[str]:
    """Return the replies that give an answer, without the marks round it."""
    answers = [plain(reply).strip("\"'`*.!。 ") for reply in replies]
    return [answer for answer in answers if answer and not UNSURE.search(answer)]


def questions(
    fact: Fact,
    telling: str,
    context: str,
    system: str = SYSTEM,
    samples: int = SAMPLES,
    max_tokens: int = REPLY_TOKENS,
) -> list[Request]:
    """Return the requests with `telling` before the question, and then as many without."""
    if not fact.question:
        raise KitError(f"Give the fact {fact.text!r:.40} a question to ask the model.")
    return [
        Request(system, "\n".join([*log, f"Question: {fact.question} {HOW}"]), (), max_tokens, 1, n)
        for log in ([context, telling], [context])
        for n in range(samples)
    ]


def questions_for(replay: Replay, samples: int, max_tokens: int) -> dict[Fact, list[Request]]:
    """Ask of each fact that left: in the last window, or if it is back by then, where it left."""
    run, last, asked = replay.run, len(replay.run.ends), {}
    for fact in (fact for fact in run.facts if fact.question and fact in replay.left):
        lines = replay.sender.prompt(last)
        if not lines or fact in run.needs.found_in(lines):
            lines = replay.sender.prompt(replay.left[fact])
        if lines:
            first = lines[0].turn
            system = text_of(first.parts) if first.author in INSTRUCTORS else ""
            log = "\n".join(filter(None, lines[bool(system) :]))
            giver = run.needs.givers[fact]
            telling = f"{giver.author}: {fact.sentence_in(str(giver))}"
            asked[fact] = questions(fact, telling, log, system or SYSTEM, samples, max_tokens)
    return asked


def guesses(model: Model, asked: dict[Fact, list[Request]]) -> dict[Fact, Guess]:
    requests, said = [request for batch in asked.values() for request in batch], {}
    for start in range(0, len(requests), model.workers):
        for request, reply in model.ask_all(requests[start : start + model.workers]):
            if isinstance(reply, ServerError):
                raise reply
            said[request] = without_thinking(reply.text)
            if reply.only_thought or (reply.finish_reason == "length" and not said[request]):
                raise KitError("The model gave no answer within its limit. Raise `max_tokens=N`.")
    found = {}
    for fact, batch in asked.items():
        replies, half = [said[request] for request in batch], len(batch) // 2
        found[fact] = Guess(fact, replies[:half], replies[half:])
    return found


def probe(
    fact: Fact,
    context: str,
    model: str = "recorded",
    base_url: str | None = None,
    *,
    samples: int = SAMPLES,
    max_tokens: int = REPLY_TOKENS,
) -> Guess:
    """Ask the fact's question after `context`, with the fact's text added and without it."""
    samples = require_whole("samples", samples, 1)
    asked = questions(fact, fact.text, context, samples=samples, max_tokens=max_tokens)
    return guesses(answering(model, base_url), {fact: asked})[fact]


def answering(model: str, base_url: str | None) -> Model:
    if model in YARDSTICKS:
        raise KitError(f"The script {model!r} only plays DOOM. Name a real model.")
    return open_model(model, base_url)
