"""`audit` and `probe`: which of your own agent's facts get lost, and which can be guessed."""

from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path

from doomrot_kit.api import open_model
from doomrot_kit.auditing.auditor import Auditor
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.guesses import REPLY_TOKENS, SAMPLES, Guess, guesses, questions
from doomrot_kit.auditing.report import Audit
from doomrot_kit.calls import estimate
from doomrot_kit.context.conversation import MAX_MESSAGES, Message, read_messages
from doomrot_kit.context.messages import Conversation, Count, named
from doomrot_kit.context.policies import POLICIES, Policy
from doomrot_kit.context.window import Lines
from doomrot_kit.errors import KitError, require_whole
from doomrot_kit.models.base import Model
from doomrot_kit.models.scripted import YARDSTICKS

BOUNDED = [name for name in POLICIES if name != "full"]


def audit(
    messages: Sequence[Message] | str | Path,
    budget: int | Sequence[int],
    facts: Sequence[str | Fact] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    *,
    policies: Sequence[str | Policy] = BOUNDED,
    notes: Sequence[object] = (),
    count: Count = estimate,
    reserve: int = 0,
    summarise: Callable[[Lines], str] | None = None,
    samples: int = SAMPLES,
    max_tokens: int = REPLY_TOKENS,
) -> Audit:
    """Replay a conversation, or a file of one, under each policy and budget.

    Without `facts`, they are proposed from the opening messages. With a model, each `Fact` that
    has a question and leaves the first policy's window is asked `samples` times with and without.
    """
    if isinstance(messages, str | Path):
        messages = read_messages(messages)
    if isinstance(messages, Sequence) and len(messages) > MAX_MESSAGES:
        raise KitError(f"The limit is {MAX_MESSAGES:,} messages. Audit the opening part.")
    budgets = [require_whole("budget", b, 1) for b in listed(budget)]
    conversation = Conversation(messages, notes, count, require_whole("reserve", reserve, 0))
    chosen = {policy_name(policy): policy for policy in map(named, listed(policies))}
    if not (budgets and chosen):
        raise KitError("An audit needs at least one budget and one policy.")
    given = (
        None if facts is None else [f if isinstance(f, Fact) else Fact(f) for f in listed(facts)]
    )
    auditor = Auditor(conversation, given, chosen, budgets, summarise)

    found: dict[Fact, Guess] = {}
    has_questions = any(fact.question for fact in auditor.facts)
    if model or base_url:
        if not has_questions:
            raise KitError("A model needs a question to answer. Add --ask FACT QUESTION.")
        asked = auditor.questions(require_whole("samples", samples, 1), max_tokens)
        found = guesses(answering(model or "recorded", base_url), asked)
    elif has_questions:
        auditor.notes.append("No model was named, so the questions were not asked.")

    verdicts = auditor.verdicts(found)
    rows = {"losses": list(auditor.losses()), "verdicts": verdicts, "pins": auditor.pins(verdicts)}
    tokens = conversation.count(conversation.transcript)
    size = f"about {tokens:,} tokens (estimated)" if count is estimate else f"{tokens:,} tokens"
    turns = len(auditor.replay.ends)
    summary = (
        f"{len(messages):,} messages, {size}, {turns:,} turns. A turn is one call of the model."
    )
    return Audit(summary, turns, rows, auditor.caveats())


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


def listed(value: object) -> list:
    one = isinstance(value, str | Fact | Integral | float) or callable(value)
    return [value] if one else list(value)  # type: ignore[call-overload]


def policy_name(policy: Policy) -> str:
    name = getattr(policy, "__name__", "custom")
    return name if POLICIES.get(name, policy) is policy else f"your {name}"
