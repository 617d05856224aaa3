"""Each check passes its printed solution and a different one, and fails the likely wrong ones."""

import re

import numpy as np
import pandas as pd
import pytest
from course import NUMBERS

from doomrot_kit import KitError, check, check_exercise
from doomrot_kit.course.exercises import CHECKS, RETIRED

# For each exercise: other right answers, and then wrong ones, each with what the check must say.
# An answer is an expression, or a pair of texts to swap in the printed solution.
ANSWERS = {
    "1.1": (
        "lambda p: next((w for w in ('north', 'south') if f'is {w}' in p), None) or obvious(p)",
        {("prompt.splitlines()[1]", "prompt"): "keycard task", "obvious": "door task, seed 0"},
    ),
    "1.2": (
        "__import__('fractions').Fraction(12281, 46656)",
        {"1 - (5 / 6) ** 6": "too high", "0.25": "too low", "26.3": "0 to 1", "'26%'": "a number"},
    ),
    "2.1": (
        "lambda b, o, j, t: next(n for n in range(1, 999) if o + j + n * t > b)",
        {
            (" + 1", ""): "expected: 3",
            "lambda b, o, j, t: -((o + j - b) // t)": "(100, 10, 10, 20)",
        },
    ),
    "2.2": (
        "__import__('doomrot_kit').context.pin",
        {
            "lambda t, w: [t[0]]": "newest line is gone",
            "lambda t, w: [t[0], t[-1]]": "newest lines that fit",
            "lambda t, w: t": "do not fit",
            "lambda t, w: None": "list of strings",
            "trim": "objective is gone",
        },
    ),
    "3.1": (
        "lambda f, e, b: next((t.turn for t in e.log if t.prompt_tokens > b and not any("
        "f in x for x in evict(e.transcript_at(t.turn), window_for(e, b)))), 'never')",
        {
            ('"\\n".join(lines)', "lines"): "actual:   1",
            ("if fact not", "if episode.objective not"): "'Turn 1:'",
            "lambda f, e, b: 5 if b < 500 else 'never'": "at 120 tokens",
            ('"never"', "None"): "'never'",
        },
    ),
    "3.2": (
        "float(window_for(long_run, None).count(long_run.transcript))",
        {("prompt_tokens", "prompt_tokens + 1"): "one token less", "288": "Go higher"},
    ),
    "4.1": (
        "lambda p: lambda t, w: [t[0], *p(t[1:], context.Window("
        "w.budget - w.count(t[:1]) + w.count([]), w.count, w.summarise))]",
        {
            "lambda p: context.pin": "With last_n",
            "lambda p: lambda t, w: [t[0], *p(t[1:], context.Window("
            "w.budget - w.count(t[:1]), w.count, w.summarise))]": "counted twice",
            "lambda p: lambda t, w: [t[0], *p(t[1:], w)]": "do not fit",
            "lambda p: lambda t, w: [t[0], t[-1]]": "what that policy keeps",
            ("[objective, *policy(turns, rest)]", "policy(turns, rest)"): "not the first line",
        },
    ),
    "4.3": (
        [("*readings,", "'Notes: ' + '. '.join(readings),"), ("transcript[:-1]", "transcript")],
        {
            ("transcript[0], ", ""): "objective must come first",
            ("transcript[0], *readings", "*readings, transcript[0]"): "objective must come first",
            ("*readings,", "*(t for t in transcript[:-1] if 'says' in t),"): "leave out 'You see",
            (", transcript[-1]]", "]"): "the present turn must come last",
            ("*readings,", "*readings[-1:],"): "has lost",
        },
    ),
    "5.1": (
        "lambda a, b: min(n for n in range(2, 90) if stats.power(n, b, a) >= 0.8)",
        {
            (">= 0.8", ">= 0.5"): "number of seeds",
            "lambda a, b: 71 if a == 0.9 else 13": "0.5, 0.1",
        },
    ),
    "5.3": (
        "lambda d: stats.sign_flip(d).p or 1",
        {
            ("patterns @ differences, sum", "patterns @ differences, np.mean"): "[1, 1, 1]",
            "lambda d: 2 / 2 ** len(d)": "[1, -1, 1, 0]",
        },
    ),
    "5.4": (
        ["'won ~ short + keycard + short:keycard'", "'won ~ task * condition'"],
        {
            ("*", "+"): "no row is the change",
            ("*", ":"): "no row is the change",
            ("won ~", "tokens ~"): "no row is the change",
            ("short", "menu"): "'menu' is not defined",
        },
    ),
    "6.3": (
        [
            ("shut + shuttered", "sorted({*shut, *shuttered})"),
            ('"Done": done, "To do": to_do', '"Done": set(done), "To do": [*to_do, "exit"]'),
        ],
        {
            ("shut + shuttered", "shut[-1:] + shuttered"): "The green switch is behind",
            ("shut + shuttered", "list({*shut} ^ {*shuttered})"): "Turn 7: The pink",
            ("shut + shuttered", "shuttered"): "The blue switch jammed",
            ("[] if turned_on else ", ""): "You turned on blue",
            ("done += turned_on", "done += re.findall('red|blue', line)"): "Done differs",
        },
    ),
    "6.1": (
        [
            ("release.attempt(step)\n        worked = verify(step)", "worked = bool(verify(step))"),
            ("break", "release.rule_out(step, 'it failed')\n            break"),
        ],
        {
            ("release.attempt(step)", "release.check(step, True)"): "before it was checked",
            ("        run(step)\n", ""): "position",
            ("worked)", "True)"): "position",
            ("break", "pass"): "steps that were run",
            ("verify(step)", "step != 'migrate'"): "first 0 of 4",
        },
    ),
    "6.2": (
        "lambda t, w: [*str(chart(t)).splitlines(), *t[1:][-3:]]",
        {
            ("[-3:]", "[-9:]"): "list of turns",
            "lambda t, w: t[:1] + ['Done: nothing.'] + t[1:][-3:]": "is missing",
            ("splitlines()", "splitlines()[:3] + [' '.join(transcript[1:])]"): "list of turns",
        },
    ),
    "7.3": (
        [
            ("{record.question} Open again, now that {event}.", "{event}: {record.question}"),
            ("return [", "yield from ["),
            ("record.reopen_when == event", "str(record).endswith(f'when {event}.')"),
        ],
        {
            ("record.reopen_when == event", "event in record.reopen_when"): "event 'noon'",
            ("record.reopen_when == event", "record.reopen_when in event"): "leaves a note",
            ("records[:] =", "records ="): "records left",
            ("Open again,", "{record.outcome}"): "old outcome",
            (" if record.reopen_when == event", ""): "number of lines",
            ("{record.question} ", ""): "holds both",
        },
    ),
    "7.1": (
        "lambda d, n: d.close('is the report ready', 'Asked', 'No', 'later', at_time=n + 30.0)",
        {("now + 30", "30"): "`now` is 0", ("now + 30", "now + 25"): "minutes of its knocks"},
    ),
    "7.2": (
        [
            "lambda t, w: [t[0], str(closed_doors(t, watched=True)), t[-1]]",
            ("(transcript, watched", "(transcript[:-1], watched"),
        ],
        {
            (", watched=True", ""): "Open again",
            ("transcript[0], *note.splitlines()", "note, transcript[0]"): "must come first",
            ("transcript[0],", "*transcript[:-1][:2],"): "leave out 'You see five doors'",
            "lambda t, w: [t[0], *(x[8:] for x in t[1:-1]), t[-1]]": "leave out",
            "lambda t, w: [t[0], t[-1]]": "it has lost",
        },
    ),
    "8.3": (
        "lambda cs: [c for c in cs if play(**c, model='reader').won "
        "> play(**c, model='reader', told=False).won]",
        {("wins(case, True) and ", ""): "'evict'", "lambda cases: cases": "'right'"},
    ),
    "8.2": (
        "lambda cued: 0.25 + 0.75 * cued",
        {("(1 - cued)", "cued"): "share of 0 cued", "lambda cued: f'{cued:.0%}'": "a number"},
    ),
    "9.5": (
        "lambda m, t: (v for v, h in arguments_in(m) if (v in str(h)) > (v in str(t(h))))",
        {
            ("value in str(history) and ", ""): "'P9'",
            ("trim(history)", "trim(messages)"): "only the last message",
        },
    ),
    "9.6": (
        ('["Earlier results:", *ranked[:2]]', "ranked[1::-1]"),
        {
            ("ranked[:2]", "ranked"): "number of whole records",
            ("ranked[:2]", "(r[:14] for r in ranked)"): "lacks the record",
            ("-len(words(r) & asked)", "len(words(r) & asked)"): "lacks the record",
            (" / len(words(r))", ""): "lacks the record",
            ('"role": "user"', '"role": "system"'): "the note's role",
            ("*messages[:2]", "messages[0]"): "number of messages",
        },
    ),
    "9.3": (
        ('max(results, key=shared, default="")', "sorted(results, key=shared)[-1]"),
        {
            (" if shared(best) else None", ""): "'pen'",
            (' if message["role"] == "tool"', ""): "'blue kettle'",
        },
    ),
    "9.4": (
        ("bool(re.search(", "len(re.findall("),
        {
            ("re.escape(value)", "value"): "'12.50'",
            "lambda v, t: re.search(rf'\\b{re.escape(v)}\\b', t)": "'#W23'",
            "lambda v, t: v in t.split()": "'Order 4170, and order 417.'",
        },
    ),
    "10.3": (
        "lambda s: (Random(s).sample('1234', 4), '1234'[s % 4])",
        {
            ("luck.choice(menu)", "menu[-1]"): "option number 4",
            ("luck.choice(menu)", "'2'"): "bay 2",
            ("Random(seed)", "Random()"): "a second draw",
        },
    ),
    "10.4": (
        ("range(5000, 5030)", "range(7000, 7100)"),
        {
            ("range(5000, 5030)", "range(30)"): "have been used",
            ("5030", "5010"): "a power of only",
            (', Arm("door", model="random")', ""): "no floor",
            (', Arm("door"),', ","): "no ceiling",
            (", headline=True", ""): "one headline",
            ("evict, headline", "evict, 'tokens', headline"): "wins under",
            ('Arm("door", model', 'Arm("keycard", model'): "on the same task",
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("number", ANSWERS)
def test_a_check_tells_right_from_wrong_and_says_why(number, cells_of, names_in, capsys):
    lesson = int(number.partition(".")[0])
    cells = cells_of(lesson)
    (at,) = [i for i, c in enumerate(cells) if c.source.startswith(f'check_exercise("{number}"')]
    stub, checking, folded = cells[at - 1 : at + 2]
    solution = re.search(r"Hint.*Solution.*?```python\n(.*?)```", folded.source, re.DOTALL)[1]
    name = re.search(r", (\w+)\)", checking.source)[1]

    def verdict(answer):
        if isinstance(answer, tuple):
            assert answer[0] in solution
            answer = solution.replace(*answer)
        elif answer not in (solution, stub.source):
            answer = f"{name} = {answer}"
        exec(f"{answer}\n{checking.source}", dict(names_in(lesson)))
        return capsys.readouterr().out

    others, wrong = ANSWERS[number]
    assert verdict(stub.source)[0] == ("·" if "..." in stub.source else "✗")
    for right in [solution, *(others if isinstance(others, list) else [others])]:
        assert (said := verdict(right)).startswith(f"✓ {number} is correct."), said
    for answer, reason in wrong.items():
        assert (said := verdict(answer)).startswith("✗") and reason in said, (answer, said)


def test_every_check_of_ours_is_in_one_lesson_and_is_tried_here(cells_of):
    code = "\n".join(cell.source for number in NUMBERS for cell in cells_of(number))
    numbers = re.findall(r'^check_exercise\("([\d.]+)"', code, re.MULTILINE)
    assert sorted(numbers) == sorted(ANSWERS) == sorted(CHECKS) and not {*numbers} & {*RETIRED}


TABLE = pd.DataFrame({"won": [0.3, np.nan]}, index=["pin", "evict"])


@pytest.mark.parametrize(
    "expected, right, wrong",
    [
        (0.3, 0.1 + 0.2, 0.301),
        (0, 0.1 + 0.2 - 0.3, 1e-6),
        (10**12, np.int64(10**12), 10**12 + 1),
        ([0.3, 1], np.array([0.1 + 0.2, 1]), np.array([0.3, 1, 1])),
        (np.eye(2), [[1, 0], [0, 1]], 1),
        ({"a": [0.3], "b": "x"}, {"b": "x", "a": (0.1 + 0.2,)}, {"a": [0.3], "c": "x"}),
        (TABLE, TABLE + 0.1 - 0.1, TABLE.fillna(0)),
        (TABLE.won, TABLE.won.to_dict(), TABLE.won.set_axis(["evict", "pin"])),
        ("north", "north", TABLE),
    ],
)
def test_a_teachers_check_allows_for_rounding_and_takes_arrays(expected, right, wrong, capsys):
    for answer, mark in [(right, "✓ correct. mine"), (wrong, "✗ not yet. mine"), (..., "·")]:
        check(answer, expected, "mine")
        assert capsys.readouterr().out.startswith(mark)


def test_an_exercise_of_the_first_edition_is_never_marked_by_anothers_check(capsys):
    check_exercise("10.1", lambda transcript, window: transcript)
    assert capsys.readouterr().out.startswith("· 10.1 has left the course")


def test_an_unknown_exercise_lists_those_that_there_are():
    with pytest.raises(KitError, match="1.1, 1.2"):
        check_exercise("1.9", 0)
