"""The check under each exercise. It never raises, so "Run all" gets past an unsolved one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from IPython import InteractiveShell, get_ipython
from IPython.display import display

from doomrot_kit.context.errors import KitError, require_choice
from doomrot_kit.course.exercises import agent_checks, notes_checks, study_checks, window_checks
from doomrot_kit.course.exercises.marking import SOLVED, UNTRIED, WRONG, NotYet, Untried, watched
from doomrot_kit.models.calls import digest

CHECKS = window_checks.CHECKS | notes_checks.CHECKS | agent_checks.CHECKS | study_checks.CHECKS
# A number is never used again, or a learner's older copy would be marked by another's check.
RETIRED = ("4.2", "5.2", "8.1", "9.1", "9.2", "10.1", "10.2", "11.1", "11.2", "12.1", "12.2")


def check_exercise(number: str, answer: object) -> None:
    """Try an answer on several inputs, and say which one failed. `number` is such as "2.1"."""
    if (number := str(number)) in RETIRED:
        print(f"{UNTRIED} {number} has left the course. For the new lessons: doomrot lab NEW_DIR")
        return
    require_choice("exercise", number, CHECKS)
    try:
        verdict = f"{SOLVED} {number} is correct. {CHECKS[number](watched(answer))}"
    except Untried:
        verdict = (
            f"{UNTRIED} {number} is not tried yet. Put your answer in place of the three dots."
        )
    except NotYet as reason:
        verdict = f"{WRONG} {number} is not right yet. {reason}"
    print(verdict)
    if shell := get_ipython():  # an unseen fingerprint, so that `doomrot progress` sees a change
        source = cell_that_made(answer, shell)
        display({"text/html": ""}, raw=True, metadata={"answer": source and digest(source.strip())})


def cell_that_made(answer: object, shell: InteractiveShell) -> str | None:
    """Return the source of the notebook cell that last gave the answer its name."""
    names = "|".join(re.escape(name) for name, value in shell.user_ns.items() if value is answer)
    cells = reversed(shell.user_ns["In"])
    return next(
        (c for c in cells if names and re.search(rf"(?m)^(def ({names})\(|({names}) *=)", c)), None
    )


def check(actual: object, expected: object, what: str = "") -> None:
    """Print expected against actual, for an exercise of your own."""
    label = f" {what}" if what else ""
    if actual is None or actual is Ellipsis:
        print(f"{UNTRIED} not solved yet.{label}")
    elif actual == expected:
        print(f"{SOLVED} correct.{label}")
    else:
        print(f"{WRONG} not yet.{label}\n    expected: {expected!r}\n    actual:   {actual!r}")


@contextmanager
def optional_step() -> Iterator[None]:
    """Run a lesson's step, or say in one line why it does not apply to these settings."""
    try:
        yield
    except KitError as error:
        print(f"This step is skipped. {error}")
