"""The audit says that all is well only of what it has looked at."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doomrot_kit import KitError, audit, fit, read_log
from doomrot_kit.auditing.dialects import Compaction
from doomrot_kit.paths import LESSONS

HOTFIX = json.loads((LESSONS / "hotfix.json").read_text("utf-8"))


def uses_after(chat, given, in_view, value):
    """The value is given long before its use, and `in_view` just before."""
    messages = chat.user("Go.").calls("find", given).works().calls("list", in_view)
    return audit(messages.calls("use", "Done.", it=value), 200, [value], policies="pin")


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("7305", "173052"),
        ("7305", "7305.25"),
        ("7305", "0.7305"),
        ("7305", "INV-7305"),
        ("305", "7,305"),
        ("economy", "basic_economy"),
        ("eu-west-2", "eu-west-2-old"),
        ("10.0.0.7", "10.0.0.71"),
        ("src/cart.py", "src/cart.pyc"),
        ("src/cart.py", "src/cart.py.bak"),
        ("li@shop.example", "mei.li@shop.example"),
        ("Анна", "ЖАнна"),
        ("rich", json.dumps("Zürich")),
    ],
)
def test_a_value_is_not_found_inside_another(chat, value, other):
    report = uses_after(chat, f"It is {value}.", f"It is {other}.", value)
    assert list(report.uses.in_window) == [False] and list(report.losses.status) == ["leaves"]


@pytest.mark.parametrize(
    ("value", "given", "in_view"),
    [
        ("7305", "7305", "It is #7305."),
        ("7305", "7305", "[12,7305,9]"),
        ("7305", "7305", "订单7305号"),
        ("7305", "7305", json.dumps({"orders": "12\n7305"})),
        ("7305", "7305", json.dumps({"body": json.dumps({"orders": "12\n7305"})})),
        ("7305", "ORD-7305", "ORD-7305 is late"),
        ("7305", "order_7305", "7305 is late"),
        ("src/a1.py", "\x1b[01;35m\x1b[Ksrc/a1.py\x1b[m", json.dumps("\x1b[32msrc/a1.py")),
        ("250", "250.0", "250.0 is due"),
        ("北京市", "北京市", json.dumps("去北京市吧")),
        (r"C:\new\tax", r"C:\new\tax", json.dumps(r"C:\new\tax")),
    ],
)
def test_it_is_found_by_itself_or_in_the_name_that_gave_it(chat, value, given, in_view):
    assert list(uses_after(chat, given, in_view, value).uses.in_window) == [True]
    assert list(uses_after(chat, given, "Nothing.", value).uses.in_window) == [False]


@settings(max_examples=30)
@given(numbers=st.lists(st.text("17", min_size=3, max_size=5), min_size=2, max_size=6))
def test_a_number_is_in_view_only_if_an_equal_one_is(chat, numbers):
    value, *others = numbers
    assert list(uses_after(chat, [value], others, value).uses.in_window) == [value in others]


def test_the_name_of_a_role_is_no_value_in_the_window(chat):
    assert not uses_after(chat, {"role": "assistant"}, "Nothing.", "assistant").uses.in_window[0]


def test_a_longer_value_in_the_system_message_hides_no_use(chat):
    messages = chat.user("Go.").calls("find", "7305").works().calls("use", "", order="7305")
    report = audit([{"role": "system", "content": "Call 173052."}, *messages], 200, policies="pin")
    assert list(report.uses.in_window) == [False]


def test_nor_does_one_in_a_real_compactions_summary(chat):
    (log,) = read_log(chat.user("Go.").calls("find", "7305").calls("use", "", order="7305"))
    log.compactions = [Compaction(at=3, kept_from=3, summary="We rang 173052.")]
    assert list(audit(log, 999).dropped.value) == ["7305"]


RUN = {"task": 1, "traj": [{"role": "user", "content": "Hello."}]}
LINE = json.dumps(RUN)


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("cut.json", json.dumps(RUN, indent=1)[:-9]),
        ("cut.jsonl", f"{LINE}\n{LINE[:-9]}"),
        ("empty.jsonl", ""),
        ("latin.json", LINE.replace("Hello", "Olé").encode("cp1252")),
        ("packed.jsonl.gz", gzip.compress(LINE.encode(), mtime=0)),
        ("gemini.json", json.dumps([{"role": "user", "parts": [{"text": "Hello."}]}])),
        ("unknown.json", json.dumps([{"speaker": "me", "words": "Hello."}])),
        ("malformed.json", json.dumps([*RUN["traj"], {"role": "wizard", "content": "Hi."}])),
        ("runs.json", json.dumps([RUN, RUN | {"traj": [{"speaker": "me"}]}])),
    ],
    ids=lambda value: value if "." in str(value)[:16] else "",
)
def test_strict_fails_on_whatever_it_could_not_read(doomrot, tmp_path, name, saved):
    (tmp_path / "good.jsonl").write_text(f'{{"started": "Monday"}}\n{LINE}')
    strict = ("audit", tmp_path, "--budget", 500, "--strict")
    assert doomrot(*strict)[0] == 0
    (tmp_path / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    status, said, _ = doomrot(*strict)
    assert status == 1 and "Not understood: 1 of" in said and "nothing to mend" not in said


def test_a_folder_with_no_log_is_refused_beside_one_that_has_some(tmp_path):
    with pytest.raises(KitError, match="has no file that ends in"):
        audit([LESSONS / "hotfix.json", tmp_path], 500)


@pytest.mark.parametrize("policy", ["full", lambda messages: messages])
def test_a_prompt_over_the_budget_does_not_fit_though_it_has_everything(booking, policy):
    size = audit(booking, 9999).rows["runs"][0]["tokens"]
    for budget, reserve, too_big in [(size, 0, []), (size - 1, 0, [15]), (size, 1, [15])]:
        report = audit(booking, budget, policies=policy, reserve=reserve)
        assert [row["turn"] for row in report.to_json()["overflows"]] == too_big
        assert ("nothing to mend" in str(report)) == (not too_big)


def test_full_is_safe_only_where_all_fits_and_is_never_the_advice(doomrot):
    report = audit(HOTFIX, 450, policies="full")
    assert report.safe_budget == report.rows["runs"][0]["tokens"]
    assert "use `full`" not in str(
        audit(HOTFIX, report.safe_budget - 1, policies=["evict", "full"])
    )
    strict = ("audit", LESSONS / "hotfix.json", "--policy", "full", "--strict", "--budget")
    assert [doomrot(*strict, report.safe_budget - n)[0] for n in (0, 1)] == [0, 1]


@pytest.mark.parametrize(
    ("trim", "flaw"),
    [
        (lambda messages: messages[1:], "did not keep the system message"),
        (lambda messages: [m for m in messages if m["role"] != "tool"], "parted a result"),
        (lambda messages: [m for m in messages if "tool_calls" not in m], "parted a result"),
    ],
)
def test_a_trimmer_that_breaks_a_prompt_is_not_passed(chat, trim, flaw):
    messages = [{"role": "system", "content": "Never refund."}, *chat.user("Go.").works(2)]
    report = audit(messages, 999, policies=trim)
    assert report.faults(report.settings[0]) and flaw in " ".join(
        str(report).split("Next:")[1].split()
    )


def test_a_trimmer_is_told_the_room_that_the_reserve_leaves(booking):
    told = set()
    audit(booking, 999, policies=lambda m, budget: told.add(budget) or m, reserve=99)
    assert told == {900}


def loses_at(messages, budgets, **options):
    report = audit(messages, list(budgets), **options)
    return [budget for policy, budget in report.settings if report.faults((policy, budget))]


@pytest.mark.parametrize("policy", ["evict", "pin", "mask", "ledger", "clamp", "notice"])
@settings(max_examples=8)
@given(
    sizes=st.lists(st.integers(1, 40), min_size=4, max_size=12),
    slack=st.sampled_from([None, 0, 0.4]),
    notes=st.sampled_from([[], ["Keep the old colours. " * 6]]),
)
def test_no_budget_above_the_safe_one_loses_anything(chat, policy, sizes, slack, notes):
    messages = chat.user("Go.")
    for n, size in enumerate(sizes * 2):
        messages = messages.calls("read", f"A-{n}00 {'word ' * size}", it=f"A-{n - 3}00")
        messages = messages.user("Go.") if size % 7 == 0 else messages
    options = {"policies": policy, "slack": slack, "notes": notes}
    safe = audit(messages, 9999, **options).safe_budget
    budgets = [*range(safe, safe + 12), *range(safe + 12, 2 * safe, safe // 10)]
    assert not loses_at(messages, budgets, **options)


@pytest.mark.parametrize("policy", ["evict", "mask", "notice", "ledger"])
def test_fit_itself_cuts_nothing_there_though_a_filler_outweighs_a_message(chat, policy):
    for turns in range(1, 9):
        messages = list(chat.user("Go").works(turns))
        assert fit(messages, policy, audit(messages, 999, policies=policy).safe_budget) == messages


@pytest.mark.parametrize("policy", ["pin", "ledger"])
def test_the_safe_budget_is_above_every_loss_where_more_room_can_lose_more(policy):
    safe = audit(HOTFIX, 420, policies=policy).safe_budget
    losing = loses_at(HOTFIX, range(300, 1100, 20), policies=policy)
    assert losing and max(losing) < safe


def test_with_no_slack_a_pins_safe_budget_is_the_smallest_and_far_below_the_whole(chat, booking):
    messages = type(chat)(booking).works(40)
    report = audit(messages, 250, policies="pin", slack=0)
    safe = report.safe_budget
    assert loses_at(messages, [safe, safe - 1], policies="pin", slack=0) == [safe - 1]
    assert safe < audit(messages, 250, policies="pin", slack=0.25).safe_budget < 1.4 * safe
    assert safe < report.rows["runs"][0]["tokens"] / 3


def test_the_safe_budget_of_many_runs_is_that_of_the_worst(chat, booking):
    runs = [chat.user("Go.").works(40), booking, booking[:5]]
    each = [audit(run, 250, policies="pin").safe_budget for run in runs]
    assert audit({"runs": runs}, 250, policies="pin").safe_budget == max(each) == each[1]


@pytest.mark.parametrize("policy", ["last_n", lambda m: m, lambda lines, window: lines[-1:]])
def test_none_is_given_where_it_cannot_be_known(booking, policy):
    report = audit(booking, 9999, policies=policy)
    assert report.safe_budget is None and "safe" not in str(report)
