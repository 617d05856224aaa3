"""The check under each exercise. It never raises, so "Run all" gets past an unsolved one."""

from doomrot_kit.context.errors import require_choice
from doomrot_kit.course.exercises.marking import SOLVED, UNTRIED, WRONG, NotYet, Untried, watched


def check_exercise(number: str, answer: object) -> None:
    """Try an answer on several inputs, and say which one failed. `number` is such as "2.1"."""
    # Not at the top, since these need pandas.
    from doomrot_kit.course.exercises import (
        keeping_checks,
        notes_checks,
        study_checks,
        window_checks,
    )

    lessons = window_checks, notes_checks, keeping_checks, study_checks
    checks = {number: check for module in lessons for number, check in module.CHECKS.items()}
    require_choice("exercise", number := str(number), checks)
    try:
        print(f"{SOLVED} {number} is correct. {checks[number](watched(answer))}")
    except Untried:
        print(f"{UNTRIED} {number} is not tried yet. Put your answer in place of the three dots.")
    except NotYet as reason:
        print(f"{WRONG} {number} is not right yet. {reason}")


def check(actual: object, expected: object, what: str = "") -> None:
    """Print expected against actual, for an exercise of your own."""
    label = f" {what}" if what else ""
    if actual is None or actual is Ellipsis:
        print(f"{UNTRIED} not solved yet.{label}")
    elif actual == expected:
        print(f"{SOLVED} correct.{label}")
    else:
        print(f"{WRONG} not yet.{label}\n    expected: {expected!r}\n    actual:   {actual!r}")
