"""Telling a person's words from what Claude Code sends in the user's role.

A newer transcript gives each message's origin. An older one, or a request, has only these marks.
"""

import re

TAGS = r"system-reminder|task-notification|teammate-message|user-prompt-submit-hook"
TAGS += r"|(?:local-)?command-\w+|bash-\w+|ide_\w+"
ADDED = re.compile(
    rf"^[ \t]*(?:<({TAGS})\b[^>]*>.*?</\1>[ \t]*)+|^\[Request interrupted[^\]\n]*\]",
    re.DOTALL | re.MULTILINE,
)


def typed_and_added(text: str) -> tuple[str, str]:
    """Return what a person wrote of a user's message, and what the harness did."""
    typed, added = ADDED.sub("", text).strip(), "\n".join(part[0] for part in ADDED.finditer(text))
    command = re.findall(r"<command-(?:name|args)>(.*?)</command-", added, re.DOTALL)
    if any(command[1:]):  # a slash command with arguments is a request
        return " ".join([*command, typed]).strip(), ""
    return typed, added
