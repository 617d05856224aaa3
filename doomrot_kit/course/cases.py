"""The questions that lesson 8 puts to the model, none of them about DOOM."""

from doomrot_kit.auditing.facts import Fact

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
