import json
import os
import random
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import trim_messages

from doomrot_kit import KitError, audit, fit, show


def test_a_use_says_where_it_was_learned_when_it_went_and_when_it_was_used(booking):
    report = audit(booking, 250, policies=["pin", "ledger"])
    pin, ledger = report.to_json()["uses"]
    assert (pin["value"], pin["source"], pin["given"], pin["used"]) == ("QX7-950", "tool", 2, 14)
    assert not pin["in_window"] and ledger["in_window"] and ledger["gone"] is None
    before, on = (
        fit(booking[: 2 * turn - 1], "pin", 250) for turn in (pin["gone"] - 1, pin["gone"])
    )
    assert "QX7" in str(before) and "QX7" not in str(on)
    assert str(report).startswith("At 250 tokens, `pin` would have lost 1 of the 1 value ")
    assert "cancel(code)" in str(report) and str(report).endswith("which loses nothing here.")


def test_a_value_that_came_back_is_gone_from_the_turn_on_which_it_last_left(booking):
    def forgetful(messages):
        return messages[-2:] if len(messages) in (7, 25, 27) else messages

    (use,) = audit(booking, 9999, policies=forgetful).to_json()["uses"]
    assert (use["gone"], use["used"]) == (13, 14)

    def forgetful_for_long(messages):
        return messages if len(messages) in (3, 25) else messages[-2:]

    assert audit(booking, 9999, policies=forgetful_for_long).uses.gone[0] == 14


@pytest.mark.parametrize("policy", ["evict", "pin", "ledger"])
@given(budget=st.integers(80, 700), slack=st.sampled_from([None, 0.25]))
def test_it_agrees_with_what_fit_would_have_sent(chat, policy, budget, slack):
    messages = chat.user("Go.").calls("find", "A-1111").works(4).calls("find", "B-2222").works(5)
    whole = messages.calls("use", "", a="A-1111", b="B-2222")
    uses = audit(whole, budget, policies=policy, slack=slack).uses
    sent = str(fit(list(messages), policy, budget, slack=slack))
    assert list(uses.in_window) == [value in sent for value in ("A-1111", "B-2222")]


@pytest.mark.parametrize(
    ("seen", "arguments", "used"),
    [
        ("Ask Marisol Quintero.", {"name": "Marisol Quintero"}, ["Marisol Quintero"]),
        ({"path": "/srv/έγγραφα/α.txt"}, {"path": "/srv/έγγραφα/α.txt"}, ["/srv/έγγραφα/α.txt"]),
        ("src/app/cart.py:12: def f", {"cmd": "ls src/app/cart.py"}, ["src/app/cart.py"]),
        ("app/cart.py", {"path": "/home/me/app/cart.py"}, ["app/cart.py"]),
        ("setup.cfg\nMakefile", {"cmd": "cat setup.cfg | head"}, ["setup.cfg"]),
        ("9f3c2ab Fix the cart", {"cmd": "git show 9f3c2ab --stat"}, ["9f3c2ab"]),
        ("total_count = 0\nprocess.exit(1);", {"new": "total_count += 1\nprocess.exit(0);"}, []),
        ("on error/abort", {"new": "// on error/abort\nreturn;"}, []),
        ("at 10.0.0.7:6543", {"host": "10.0.0.7", "port": 6543}, ["10.0.0.7", "6543"]),
        ("It is -1250.50", {"legs": [{"amount": "-1250.50"}]}, ["-1250.50"]),
        ("订单A-7731号", {"order": "A-7731"}, ["A-7731"]),
        ('{"id": 42, "ok": "True"}', {"id": 42, "ok": True}, []),
        ("order 44170", {"order": 4417}, []),
    ],
)
def test_what_counts_as_a_value(chat, seen, arguments, used):
    messages = chat.user("Go.").calls("look", seen).calls("act", "ok", **arguments)
    assert list(audit(messages, 999, policies="pin").uses.value) == used


def shop(chat, luck):
    """A made-up customer, whose agent passes ids and names that it looked up earlier."""
    messages, seen = chat.user("I need help."), []
    for n in range(25):
        people = [{"id": f"#P{luck.randrange(10**5)}", "name": f"Ana {n}{i}ez"} for i in range(3)]
        messages, seen = messages.calls("list_people", people), seen + people
        messages = messages.calls("call_person", "No answer.", **luck.choice(seen))
        messages = (
            messages.says("And?").user(f"Try {luck.choice(seen)['name']}.") if n % 3 else messages
        )
    return messages


@pytest.mark.parametrize("policy", ["evict", "pin", "mask", "ledger"])
def test_lost_uses_agree_with_a_plain_search_of_fits_prompts(chat, policy):
    """Set DOOMROT_TAU_LOG to a file of tau-bench's runs, to try those too."""
    runs, budget = [shop(chat, random.Random(seed)) for seed in range(2)], 700
    if log := os.environ.get("DOOMROT_TAU_LOG"):
        runs, budget = [run["traj"] for run in json.loads(Path(log).read_bytes())], 3000

    def values(data):
        if isinstance(data, dict | list):
            return {
                v
                for item in (data.values() if isinstance(data, dict) else data)
                for v in values(item)
            }
        return {str(data)} if len(str(data)) >= 3 and not isinstance(data, bool) else set()

    def text(messages, *roles):
        return "\n".join(m["content"] or "" for m in messages if m["role"] in roles)

    lost = 0
    for messages in runs:
        for end, message in enumerate(messages):
            for call in message.get("tool_calls") or []:
                given, system = text(messages[:end], "user", "tool"), text(messages, "system")
                used = [v for v in values(json.loads(call["function"]["arguments"])) if v in given]
                try:
                    prompt = str(fit(messages[:end], policy, budget))
                except KitError:
                    prompt = ""
                lost += sum(value not in prompt and value not in system for value in used)
    uses = audit({"runs": runs}, budget, policies=policy).uses
    assert len(uses.query("whole and not in_window")) == lost > 0


def test_a_turn_that_cannot_fit_is_a_loss(chat):
    messages = chat.user("Use A-1111.").calls("read", "word " * 900).calls("use", "", a="A-1111")
    report = audit(messages, 200, policies="pin")
    assert list(report.uses.overflow) == [True] and not report.uses.in_window[0]
    assert "do not fit at all: 1." in " ".join(str(report).split())


@pytest.mark.parametrize("strategy", ["first", "last"])
@pytest.mark.parametrize("options", [{}, {"include_system": True, "start_on": "human"}])
@pytest.mark.parametrize("most", [60, 300, 5000])
def test_langchains_trimmer_is_audited_as_it_is(booking, strategy, options, most):
    messages = [{"role": "system", "content": "Work at desk D-404."}, *booking]
    settings = {"token_counter": "approximate", "strategy": strategy}
    settings |= options if strategy == "last" else {}

    def trim(messages, budget):
        return trim_messages(messages, max_tokens=budget, **settings)

    expected = "QX7-950" in str(trim(messages[:-2], most))
    for trimmer in (trim, trim_messages(max_tokens=most, **settings)):
        assert list(audit(messages, most, policies=trimmer).uses.in_window) == [expected]


def test_a_trimmer_can_lose_the_system_message_and_part_a_call_from_its_result(booking):
    messages = [{"role": "system", "content": "Work at desk D-404."}, *booking]
    report = audit(messages, 300, "D-404", policies=[lambda m: m[-3:], lambda m: m])
    assert list(report.losses.status) == ["leaves", "kept"]
    assert list(report.losses.policy) == ["<lambda>", "<lambda> (2)"]
    assert "parted a result" in str(report.notes) and "the system message" in str(report.notes)
    assert {row["policy"] for row in report.to_json()["overflows"]} == {"<lambda> (2)"}
    with pytest.raises(KitError, match="list of messages"):
        audit(messages, 300, policies=lambda m: None)


def test_strict_fails_a_build_on_a_folder(doomrot, booking, tmp_path):
    (logs := tmp_path / "logs" / "monday").mkdir(parents=True)
    (logs / "a.json").write_text(json.dumps(booking))
    (logs / "b.jsonl").write_text("\n".join(map(json.dumps, booking[:5])))
    (mine := tmp_path / "mine.py").write_text(
        "def ends(messages):\n    return messages[:3] + messages[3:][-2:]"
    )

    def strict(*flags):
        return doomrot("audit", logs.parent, "--budget", 250, "--strict", "--policy", *flags)

    (logs / "README.md").write_text("Monday's runs.")
    status, said, _ = strict("pin", "--figure", tmp_path / "lives.png")
    assert status == 1 and "in 1 of 2 runs" in " ".join(said.split())
    assert (tmp_path / "lives.png").read_bytes().startswith(b"\x89PNG")
    assert strict("ledger")[0] == strict(f"{mine}:ends")[0] == 0
    (logs / "c.json").write_text(json.dumps([{"role": "user", "content": [{"type": "hologram"}]}]))
    status, said, _ = strict("ledger")
    assert status == 1 and "Not understood: 1 of “hologram”" in said
    (logs / "c.json").unlink()
    assert strict("ledger", "--fact", "Aida")[0] == strict("ledger", "pin")[0] == 1


def test_the_picture_counts_its_own_losses(booking):
    show.value_lives(audit(booking, 250, policies=["ledger", "pin"]), "pin")
    assert plt.gcf().get_suptitle() == "pin at 250 tokens: 1 of 1 uses were out of view"
    with pytest.raises(KitError, match="no picture"):
        show.value_lives(audit(booking[:3], 250))
