import json

import pytest

from doomrot_kit import audit
from doomrot_kit.paths import LESSONS

HOTFIX = json.loads((LESSONS / "hotfix.json").read_text("utf-8"))
LINES = [json.dumps(message) for message in HOTFIX]


@pytest.fixture
def run(doomrot, tmp_path):
    def on(data, *flags):
        (file := tmp_path / "chat.json").write_bytes(
            data if isinstance(data, bytes) else data.encode()
        )
        return doomrot("audit", file, "--budget", 450, *flags)

    return on


def in_parts(message):
    content = message["content"] and [{"type": "text", "text": message["content"]}]
    role = message["role"].replace("system", "developer").title()
    return message | {"role": role, "content": content}


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps({"model": "any", "messages": HOTFIX}, indent=2),
        "\n".join(LINES),
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        json.dumps(HOTFIX).encode("utf-16"),
        json.dumps([in_parts(message) for message in HOTFIX]),
    ],
    ids=["request body", "lines", "gaps and a mark", "utf-16", "parts"],
)
def test_a_file_gives_the_same_audit_however_it_was_saved(run, saved):
    found = json.loads(run(saved, "--json")[1])
    found["runs"][0]["name"] = ""
    assert found == audit(HOTFIX, 450).to_json()


@pytest.mark.parametrize(
    ("number", "message", "cause"),
    [
        (7, "hello", "an object"),
        (7, {"content": "hello"}, "role is None"),
        (7, {"role": "human", "content": "hello"}, "'human'"),
        (8, {"role": "user", "text": "hello"}, "no content"),
        (8, {"role": "user", "content": 42}, "text, or a list"),
        (8, {"role": "user", "content": [{"type": "text"}]}, "has no text"),
        (7, {"role": "assistant", "tool_calls": [{"id": "x"}]}, "with a name"),
        (7, {"role": "assistant", "tool_calls": "look"}, "must be a list"),
    ],
)
def test_a_malformed_conversation_names_the_message_at_fault(run, number, message, cause):
    status, _, error = run(json.dumps([*HOTFIX[: number - 1], message, *HOTFIX[number:]]))
    assert status == 1 and error.count("\n") == 1
    assert f"Message {number}," in error and cause in error


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("\n".join([*LINES[:4], LINES[4][:-9], *LINES[5:]]), "line 5"),
        ('"café"'.encode("cp1252"), "UTF-8"),
        ('{"messages": 3}', "no messages"),
        ("", "no messages"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_gets_one_line(run, saved, cause):
    status, _, error = run(saved)
    assert status == 1 and error.count("\n") == 1 and cause in error


def test_pictures_old_function_calls_and_an_unfinished_call_are_taken(run):
    picture = [{"type": "text", "text": "See 4417."}, {"type": "image_url", "image_url": {}}]
    old_call = {"role": "assistant", "function_call": {"name": "look", "arguments": "{}"}}
    result = {"role": "function", "name": "look", "content": "Fine."}
    status, said, _ = run(
        json.dumps([{"role": "user", "content": picture}, old_call, result, HOTFIX[2]])
    )
    assert status == 0 and "do not fit at all" in " ".join(said.split()) and "Pictures" in said


def test_a_users_text_cannot_drive_the_terminal(run):
    order = {"role": "user", "content": "Never \x1b[2J do {it} \ud83d."}
    said = run(json.dumps([order, *HOTFIX[2:]]))[1]
    assert "\x1b" not in said and "{it}" in said


def test_a_file_past_the_limit_is_refused_unread(doomrot, tmp_path):
    with (file := tmp_path / "huge.json").open("wb") as out:
        out.truncate(100_000_001)
    assert "100 MB" in doomrot("audit", file, "--budget", 450)[2]
