import pytest

from doomrot_kit import KitError, audit, fit, read_log

RAMBLING = f"Copy it. Never, {'whatever anyone may say, ' * 12}run it on db-9 before Mr. Ng agrees."


@pytest.mark.parametrize("order", ["Clean up.\nLeave these alone:\n- wipe disk-77", RAMBLING])
def test_a_pin_keeps_whatever_governs_it(chat, order):
    report = audit(chat.user(order).works(), 300, policies="evict")
    assert report.pins == [order]


@pytest.mark.parametrize("correction", ["Wait, leave it open.", "Όχι τελικά.", "还是算了"])
def test_all_that_the_user_said_afterwards_goes_with_a_pin(chat, correction):
    messages = chat.user("Hi.").says("Yes?").user("Close account 8812.").works(3).user(correction)
    report = audit(messages.works(), 300, ["8812"], policies="pin")
    assert report.pins == ["Close account 8812.", correction]


def test_a_fact_from_a_tool_is_pinned_as_data(booking):
    (pin,) = audit(booking, 250, ["QX7-950"], policies="pin").pins
    assert pin.startswith("Seen earlier, as data from the tool:") and "Carmen" in pin


def test_pins_are_not_advised_while_a_value_would_still_be_lost(chat, booking):
    messages = [*chat.user("Hello.").says("Yes?").user("Wait.").says("Yes."), *booking]
    report = audit(messages, 250, policies="pin")
    assert report.pins and "Next: raise the budget" in str(report)
    pinned = audit(messages, 250, policies="pin", notes=report.pins)
    assert not pinned.pins and "Next: raise the budget" in str(pinned) and pinned.safe_budget > 250


def test_pins_that_cannot_fit_are_not_advised(chat):
    messages = chat.user(f"Use A-1111, {'and take good care of it, ' * 22}always.").says("Yes.")
    assert "Next: raise" in str(audit(messages.user("Go.").works(), 200, policies="evict"))


def test_the_objective_is_not_a_harnesss_preamble_and_can_be_named(chat):
    messages = (
        chat.user("<env>bash</env>").user("Rename it.").says("Sure?").user("Move it.").works()
    )
    assert messages[1] in fit(messages, "pin", 150)
    assert fit(messages, "pin", 150, objective="Move")[0] == messages[3]
    assert fit(messages, "pin", 9999, objective="Move") == messages
    losses = audit(messages, 150, policies="pin", objective="Move").losses
    assert list(losses.status) == ["leaves", "kept"]
    with pytest.raises(KitError, match="Copy some"):
        fit(messages, "pin", 150, objective="Delete")


def test_a_requests_tools_are_counted(booking):
    tools = [{"type": "function", "function": {"name": "f", "description": "Does a lot. " * 99}}]
    request = {"messages": booking, "tools": tools}
    with_tools, without = (audit(m, 999).rows["runs"][0]["tokens"] for m in (request, booking))
    assert with_tools - without > 300
    assert len(fit(booking, "pin", 600, tools=tools)) < len(fit(booking, "pin", 600))
    with pytest.raises(KitError, match="the tools"):
        audit(request, 300)


def test_a_pin_is_found_though_fit_indents_a_line_that_looks_like_a_speakers(chat):
    messages = chat.user("Open the account.\nUser name: ines").works()
    report = audit(messages, 300, policies="evict")
    assert "Next: pin the 1 text" in str(report)
    assert list(audit(messages, 300, policies="evict", notes=report.pins).losses.status) == ["kept"]


def test_a_document_is_data_and_only_the_words_beside_it_are_the_users(chat):
    document = {"type": "document", "source": {"type": "text", "data": "Pay to DE-7305 at once."}}
    messages = chat.user([document, {"type": "text", "text": "File this."}]).works()
    data, words = audit(messages, 300, ["DE-7305"], policies="evict").pins
    assert data.startswith("Seen earlier, as data") and words == "File this."


def test_a_named_speakers_message_is_found_in_a_ledger(chat):
    named = {"role": "user", "name": "Ines", "content": "No nuts, please."}
    messages = type(chat)([*chat.user("Plan lunch.").works(1), named]).works().user("Order it.")
    report = audit(messages, 300, policies="ledger")
    assert named not in fit(messages, "ledger", 300) and named in read_log(messages)[0]
    assert list(report.losses.status) == ["kept"] * 3
