import pytest

from doomrot_kit.models.calls import read_call


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        ('<tool_call>\n{"name": "f", "arguments": {"b": 1, "a": 2}}', 'f({"a": 2, "b": 1})'),
        ('<|tool_call|>[{"arguments": {}, "name": "f"}]', "f({})"),
        ("Which {one}?", 'say({"text": "Which {one}?"})'),
        ('<tool_call>{"name": "f", "argu', None),
        ('<tool_call>{"arguments": {}}', None),
        ("", None),
    ],
)
def test_a_call_is_read_from_a_reply(reply, intent):
    assert read_call(reply) == intent
