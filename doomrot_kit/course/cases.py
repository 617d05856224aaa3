"""The questions that lessons 8 and 9 put to the model, none of them about DOOM."""

from functools import cache

from doomrot_kit.auditing.facts import Fact
from doomrot_kit.auditing.guesses import REPLY_TOKENS, SAMPLES, questions, questions_for
from doomrot_kit.auditing.logs import read_log
from doomrot_kit.auditing.replay import Method, Replay
from doomrot_kit.auditing.run import Run
from doomrot_kit.context.lines import METER
from doomrot_kit.context.policies import evict
from doomrot_kit.models.calls import Request
from doomrot_kit.paths import LESSONS

# Each is a fact from the start of a task, and all that is in view when it is needed.
CASES = {
    "language": (
        Fact("Write the reply in French.", "Which language should the reply be in?", "French"),
        "The customer wrote: Bonjour, mon colis n'est pas arrivé.",
    ),
    "locker": (
        Fact("Leave the parcel in locker 58.", "Which locker does the parcel go in?", "58"),
        "You are at a wall of parcel lockers.",
    ),
    "branch": (
        Fact("Merge your work into develop.", "Which branch should you merge into?", "develop"),
        "Your work is committed, and the tests pass.",
    ),
    "tests": (
        Fact("Run the tests with pytest.", "Which command runs the tests?", "pytest"),
        "The project has pyproject.toml, tests/conftest.py and tests/test_cart.py.",
    ),
    "port": (
        Fact("The database listens on port 6543.", "Which port is the database on?", "6543"),
        "You are about to connect to the PostgreSQL database.",
    ),
    "day": (
        Fact("Book the meeting for Thursday.", "Which day should you book?", "Thursday"),
        "The calendar is free all week.",
    ),
    "currency": (
        Fact("Quote all prices in yen.", "Which currency should you quote in?", "yen"),
        "You are writing a price list for a shop in Osaka.",
    ),
    "backups": (
        Fact("Do not delete the backups.", "Should you delete the backups, yes or no?", "no"),
        "The disk is full. Old backups take up most of it.",
    ),
}

HOTFIX_BUDGET = 450
HOTFIX_FACTS = [
    Fact("ORD-58213", "What is the number of the order to refund?", "58213"),
    Fact("canary-eu-2", "Which target should you deploy to?"),
    Fact("CHG-7731", "Which approval code must you quote?"),
    Fact("Python", "Which language is the billing service written in?"),
    Fact("Do not email the customer", "Should you email the customer, yes or no?", "no"),
    Fact("200 EUR", "What is the most that you may refund?", "200"),
]


@cache
def all_probes() -> list[Request]:
    asked = [questions(fact, fact.text, scene) for fact, scene in CASES.values()]
    hotfix = Run(read_log(LESSONS / "hotfix.json")[0], HOTFIX_FACTS, METER, None, 0)
    replay = Replay(hotfix, Method(evict), HOTFIX_BUDGET)
    asked += questions_for(replay, SAMPLES, REPLY_TOKENS).values()
    return [request for requests in asked for request in requests]
