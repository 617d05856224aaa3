"""An audit from end to end: read the logs, replay them, ask the model, and gather the rows."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.guesses import REPLY_TOKENS, SAMPLES, answering, guesses, questions_for
from doomrot_kit.auditing.logs import Source, logs_from
from doomrot_kit.auditing.replay import Method, Replay, safe_budget
from doomrot_kit.auditing.report import Audit, Rows
from doomrot_kit.auditing.run import Run
from doomrot_kit.context.errors import BudgetError, KitError, require_whole
from doomrot_kit.context.estimate import estimate
from doomrot_kit.context.fitting import Summariser, as_list
from doomrot_kit.context.formats import Given
from doomrot_kit.context.lines import PICTURE_TOKENS, Count, Meter
from doomrot_kit.context.policies import POLICIES, name_of, named
from doomrot_kit.context.shortening import Note
from doomrot_kit.context.window import no_summariser

USUAL_POLICIES = ("evict", "pin", "mask", "ledger")
MOST_FACTS = 100
TABLES = ("runs", "uses", "messages", "facts", "overflows", "flaws", "dropped", "verdicts", "pins")


class Runnable(Protocol):
    """A trimmer of LangChain's."""

    def invoke(self, messages: Any, /) -> Any: ...


PolicyOrTrimmer = str | Callable[..., Sequence[object]] | Runnable


def audit(
    messages: Source,
    budget: int | Iterable[int],
    facts: str | Fact | Iterable[str | Fact] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    *,
    policies: PolicyOrTrimmer | Iterable[PolicyOrTrimmer] = USUAL_POLICIES,
    notes: Note | Iterable[Note] | None = (),
    count: Count = estimate,
    reserve: int = 0,
    summarise: Summariser | None = None,
    samples: int = SAMPLES,
    max_tokens: int = REPLY_TOKENS,
    slack: float | None = None,
    tools: Sequence[Given] = (),
    objective: str | None = None,
    picture_tokens: int = PICTURE_TOKENS,
) -> Audit:
    """Replay conversations, files or folders of them, under each policy or trimmer and budget.

    It follows the values that calls used, the user's messages, and any `facts`. With a model, each
    `Fact` that has a question and leaves the first window is asked with and without.
    """
    budgets = list(dict.fromkeys(require_whole("budget", b, 1) for b in as_list(budget)))
    methods = methods_of(as_list(policies), as_list(notes), summarise, slack)
    if not (budgets and methods):
        raise KitError("An audit needs at least one budget and one policy.")
    reserve, meter = require_whole("reserve", reserve, 0), Meter(count, picture_tokens)
    followed = checked_facts(facts)
    logs, remarks = logs_from(messages)
    unread = sum((log.unread for log in logs), Counter({"unread file": len(remarks)}))
    for log in logs:
        log.tools = list(tools) or log.tools
    runs = [Run(log, followed, meter, objective, reserve) for log in logs]
    least = min(run.overhead for run in runs)
    if least >= min(budgets):
        raise BudgetError(
            f"A budget of {min(budgets)} tokens is too small: the system message, the tools and "
            f"the reserve take {least}. Raise the budget."
        )
    has_questions = any(fact.question for fact in followed)
    if (model or base_url) and not (len(runs) == 1 and has_questions):
        advice = "Give one: Fact(text, question)."
        raise KitError(f"A model needs a question to answer, on one conversation. {advice}")
    if has_questions and not (model or base_url):
        remarks.append("No model was named, so the questions were not asked.")

    settings = [(name, budget) for budget in budgets for name in methods]
    rows: dict[str, Rows] = {table: [] for table in TABLES}
    cost = {setting: Counter[str]() for setting in settings}
    first, pins_are_enough = methods[settings[0][0]], False
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a policy's, each turn
        for number, run in enumerate(runs, 1):
            rows["runs"].append(about(run) | {"run": number})
            rows["dropped"] += [row | {"run": number} for row in run.dropped()]
            replays = [Replay(run, methods[name], tokens) for name, tokens in settings]
            for (name, tokens), replay in zip(settings, replays, strict=True):
                cost[name, tokens].update(sent=replay.sent, uncached=replay.uncached)
                for table, row in rows_of(replay):
                    rows[table].append(row | {"policy": name, "budget": tokens, "run": number})
        if len(runs) == 1:
            found = {}
            if model or base_url:
                asked = questions_for(replays[0], require_whole("samples", samples, 1), max_tokens)
                found = guesses(answering(model or "recorded", base_url), asked)
            for fact, row in zip(followed, rows["facts"], strict=False):
                unasked = {"fact": fact.text, "verdict": row["status"]}
                rows["verdicts"].append(found[fact].row() if fact in found else unasked)
            pins = runs[0].needs.pins(replays[0].left)
            rows["pins"] = [{"text": text, "tokens": count(f"{text}\n")} for text in pins]
            # Pins that fill the window cannot be enough, and a replay takes long.
            if 0 < sum(row["tokens"] for row in rows["pins"]) < budgets[0]:
                with_pins = replace(first, notes=[*first.notes, *pins])
                pins_are_enough = not Replay(runs[0], with_pins, budgets[0]).has_faults
        safe = safe_budget(runs, first)
    rows["losses"] = rows["messages"] if facts is None else rows["facts"]
    rows["cost"] = [{"policy": name, "budget": n, **cost[name, n]} for name, n in settings]
    remarks += [f"`{row['policy']}` {row['flaw']}." for row in rows["flaws"]]
    notes_made = list(dict.fromkeys([*remarks, *caveats(runs)]))
    return Audit(rows, notes_made, settings, safe, count is estimate, unread, pins_are_enough)


def checked_facts(facts: Any) -> list[Fact]:
    given = [f if isinstance(f, Fact) else Fact(f) for f in as_list(facts)]
    if len(given) > MOST_FACTS:
        raise KitError(f"An audit takes up to {MOST_FACTS} facts, not {len(given)}.")
    return list({fact.text: fact for fact in given}.values())


def methods_of(
    policies: list[Any], notes: list[Note], summarise: Summariser | None, slack: float | None
) -> dict[str, Method]:
    """Return each by the name that the report gives it. Two of one name are numbered."""
    methods: dict[str, Method] = {}
    functions = [named(getattr(policy, "invoke", policy)) for policy in policies]  # LangChain's
    for function in {id(function): function for function in functions}.values():
        name = name_of(function)
        name = stem = name if POLICIES.get(name, function) is function else f"your {name}"
        for number in range(2, len(methods) + 2):
            name = f"{stem} ({number})" if name in methods else name
        methods[name] = Method(function, notes, summarise or no_summariser, slack)
    return methods


def rows_of(replay: Replay) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row that a replay makes, with the name of its table."""
    run = replay.run

    def loss(thing: str | Fact) -> dict[str, Any]:
        text = thing.text if isinstance(thing, Fact) else thing
        given, turn = run.needs.due.get(thing), replay.left.get(thing)
        status = "kept" if given else "absent"
        if turn:
            status = "overflows" if turn in replay.refused else "leaves"
        newest = turn and run.messages_by[turn - 1]
        return {"fact": text, "status": status, "given": given, "turn": turn, "message": newest}

    for use in run.uses:
        seen = {"in_window": use not in replay.gone, "gone": replay.gone.get(use)}
        yield "uses", vars(use) | seen | {"overflow": use.used in replay.overflows}
    yield from (("messages", loss(text)) for text in dict.fromkeys(t for _, t in run.needs.said))
    yield from (("facts", loss(fact)) for fact in run.facts)
    yield from (("overflows", {"turn": turn}) for turn in sorted(replay.overflows))
    yield from (("flaws", {"flaw": f, "turn": turn}) for f, turn in replay.sender.flaws.items())


def about(run: Run) -> dict[str, Any]:
    objective = run.chat.lines[run.chat.objective]
    return {
        "name": run.log.name,
        "messages": len(run.log),
        "tokens": run.tokens,
        "turns": len(run.ends),
        "compactions": sum(c.summary is not None for c in run.log.compactions),
        "objective": objective.turn.parts[0].text[:200],
    }


def caveats(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        for note in run.log.notes:
            yield f"{run.log.name}: {note}" if len(runs) > 1 else note
        if any(compaction.summary is None for compaction in run.log.compactions):
            yield "A compaction is encrypted, so what it kept cannot be told."
        if any(part.pictures for line in run.chat.lines for part in line.turn.parts):
            cost = run.chat.meter.picture_tokens
            yield f"Pictures, sounds and files count as {cost:,} tokens each."
