"""A policy is only a function: a learner's goes the same way as ours."""

import copy
import inspect
import pickle

import pytest

from doomrot_kit import KitError, audit, fit
from doomrot_kit.context import POLICIES, full, pin, policies

pytestmark = pytest.mark.filterwarnings("ignore:The notes were shortened")


def short(lines):
    return "In short."


def pasted(policy):
    names = dict(vars(policies))
    exec(inspect.getsource(policy), names)
    return names[policy.__name__]


def wrapped(policy):
    return lambda transcript, window: policy(transcript, window)


@pytest.fixture
def talk(chat):
    """It has a greeting before the objective, and turns that read the same but for their ids."""
    messages = chat.says("Hello.").user("Sort the tickets.")
    for n in range(4):
        messages = messages.calls("get", {"id": f"TK-{n}", "about": "hours " * 9}, n=n).works(2)
        messages = messages.says("Next?").user("Yes.")
    return messages


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "full"])
@pytest.mark.parametrize("own", [pasted, wrapped])
def test_a_copy_of_a_policy_sends_what_ours_does(talk, name, own):
    mine = own(POLICIES[name])
    assert mine is not POLICIES[name]
    for end in range(2, len(talk) + 1):
        options = {"summarise": short, "notes": "Be kind. " * 99 * (end % 2)}
        assert fit(talk[:end], mine, 450, **options) == fit(talk[:end], name, 450, **options)


@pytest.mark.parametrize("name", ["ledger", "compact"])
def test_an_audit_finds_the_same_of_a_copy(talk, name):
    report = audit(talk, 300, policies=[name, pasted(POLICIES[name])], summarise=short)
    ours, mine = report.cost.drop(columns="policy").values.tolist()
    assert ours == mine
    assert len({len(report.faults(setting)) for setting in report.settings}) == 1


@pytest.mark.parametrize("name", ["evict", "pin", "notice", "last_n"])
@pytest.mark.parametrize(
    "copied",
    [str, lambda line: "\n".join(line.split("\n")), copy.deepcopy],
    ids=["str", "rebuilt", "deepcopy"],
)
def test_a_copy_of_a_line_is_sent_as_its_messages(in_format, talk, name, copied):
    def mine(transcript, window):
        return [copied(line) for line in POLICIES[name](transcript, window)]

    for end in range(2, len(talk) + 1, 2):
        messages = in_format(talk[:end])
        assert fit(messages, mine, 250) == fit(messages, name, 250)


def test_a_copy_of_a_line_is_counted_as_its_messages(talk):
    counts = []

    def mine(transcript, window):
        counts.append((window.count(transcript), window.count(list(map(str, transcript)))))
        return transcript

    fit(talk, mine, 9999)
    ((of_lines, of_copies),) = counts
    assert of_lines == of_copies


def test_a_line_has_its_messages_and_other_text_goes_as_the_users(chat):
    messages, seen = chat.user("Go.").calls("look", "Dust."), []

    def mine(transcript, window):
        seen.extend(pickle.loads(pickle.dumps(transcript)))
        return ["Hurry.", transcript[-1]]

    assert fit(messages, mine, 99) == [{"role": "user", "content": "Hurry."}, *messages[1:]]
    assert seen == ["user: Go.", "assistant: look({})\ntool: Dust."]
    assert [line.messages for line in seen] == [messages[:1], messages[1:]]


def test_only_full_sets_the_budget_aside(talk):
    notes = "Be kind. " * 99
    sent = fit(talk, "full", 100, notes=notes)
    assert all(message in sent for message in talk) and notes in str(sent)
    with pytest.raises(KitError, match="over the budget"):
        fit(talk, wrapped(full), 100)


def test_a_policy_that_cuts_too_little_is_refused(talk):
    assert len(fit(talk, wrapped(pin), 100)) < len(talk)
    with pytest.raises(KitError, match="over the budget"):
        fit(talk, lambda lines, window: lines[1:], 100)


def test_the_item_that_is_no_string_is_named(talk):
    with pytest.raises(KitError, match=r"Item \d+ is None"):
        fit(talk, lambda lines, window: [*lines, None], 9000)
