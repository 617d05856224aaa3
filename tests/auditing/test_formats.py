"""One short conversation, as each tool would have saved it."""

import json
import shutil
import sys

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import convert_to_messages, messages_to_dict
from openai.types.responses import ResponseFunctionToolCall

from doomrot_kit import KitError, audit, read_log

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="install Node.js 20 or later")

ASK, COMMAND, FOUND = "Find the café's log.", {"command": "ls"}, "logs/café-7.txt " + "x " * 3000
ARGUMENTS = json.dumps(COMMAND)
CALL = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": ARGUMENTS}}
USER = {"role": "user", "content": ASK}
CHAT = [
    USER,
    {"role": "assistant", "content": "Looking.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": FOUND},
]
LOOKING = {"type": "text", "text": "Looking."}
ANTHROPIC = [
    USER,
    {
        "role": "assistant",
        "content": [LOOKING, {"type": "tool_use", "id": "c", "name": "bash", "input": COMMAND}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": FOUND}]},
]
ITEM = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": ARGUMENTS}
RESPONSES = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": ASK}]},
    {"type": "message", "role": "assistant", "content": [LOOKING | {"type": "output_text"}]},
    ITEM,
    {"type": "function_call_output", "call_id": "c", "output": FOUND},
]
LANGCHAIN = convert_to_messages(CHAT)
AS_TEXT = [
    USER,
    {"role": "assistant", "content": "Looking.```\nls```"},
    {"role": "user", "content": FOUND},
]
SAVED = {
    "under any key": {"id": 1, "result": {"dialogue": CHAT}},
    "a request beside its response": {"request": {"messages": CHAT}, "output": RESPONSES[1:2]},
    "anthropic": {"model": "m", "messages": ANTHROPIC},
    "responses": {"input": RESPONSES},
    "langchain dumpd": dumpd(LANGCHAIN),
    "langchain dicts": messages_to_dict(LANGCHAIN),
    "swe-agent": {
        "trajectory": [],
        "history": [*CHAT[:2], {"role": "tool", "content": FOUND, "tool_call_ids": ["c"]}],
    },
    "mini-swe-agent": {"trajectory_format": "1", "messages": [*AS_TEXT, {"role": "exit"}]},
}


def claude(message, **more):
    return {"type": message["role"], "parentUuid": None, "message": message, **more}


def pi(role, content, **more):
    return {"type": "message", "message": {"role": role, "content": content, **more}}


def pi_call(call_id, result, **arguments):
    call = {"type": "toolCall", "id": call_id, "name": "bash", "arguments": arguments}
    answer = pi("toolResult", [{"type": "text", "text": result}], toolCallId=call_id)
    return [pi("assistant", [LOOKING, call]), answer]


TRANSCRIPTS = {
    "claude code": [*map(claude, ANTHROPIC), claude(USER, isSidechain=True)],
    "codex": [{"type": "response_item", "payload": item} for item in RESPONSES],
    "pi": [{"type": "session"}, pi("user", ASK), *pi_call("c", FOUND, **COMMAND)],
}


def gist(log):
    functions = [call["function"] for message in log for call in message.get("tool_calls", [])]
    calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
    return [(message["role"], message["content"]) for message in log], calls


@pytest.fixture
def saved(tmp_path):
    def save(data, lines=False):
        text = "\n".join(json.dumps(d, ensure_ascii=False) for d in (data if lines else [data]))
        (file := tmp_path / "log.json").write_text(text, "utf-8")
        return file

    return save


@pytest.mark.parametrize("name", SAVED)
def test_a_format_reads_as_the_plain_chat_does(saved, name):
    assert list(map(gist, read_log(saved(SAVED[name])))) == [gist(CHAT)]


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_so_does_a_coding_agents_transcript(saved, name):
    (log,) = read_log(saved(TRANSCRIPTS[name], lines=True))
    assert gist(log) == gist(CHAT) and ("Sub-agents" in str(log.notes)) == (name == "claude code")


def test_so_do_an_sdks_objects():
    items = [*RESPONSES[:2], ResponseFunctionToolCall(**ITEM), RESPONSES[3]]
    assert gist(read_log(LANGCHAIN)[0]) == gist(read_log(items)[0]) == gist(CHAT)


@pytest.mark.parametrize("lines", [True, False])
def test_a_file_may_hold_many_runs(saved, lines):
    assert read_log(saved([{"traj": CHAT}, CHAT[:1]], lines)) == [CHAT, CHAT[:1]]


def test_ids_used_again_late_results_and_interrupted_calls_are_normal():
    (log,) = read_log([*CHAT, CHAT[1], USER, CHAT[2], CHAT[1], USER])
    assert log == [*CHAT, *CHAT[1:], USER, CHAT[1], USER]
    assert "interrupted: 1" in str(audit(log, 9999))


def test_a_log_that_is_still_being_written_opens(saved):
    file = saved(CHAT, lines=True)
    file.write_text(file.read_text("utf-8") + '\n{"role": "assi', "utf-8")
    assert read_log(file) == [CHAT] and "half written" in read_log(file)[0].notes[0]


@pytest.mark.parametrize("writer", ["pi", "claude code"])
def test_a_real_compaction_is_blamed_only_for_what_it_dropped(saved, writer):
    summary = "We found A-1111."
    if writer == "pi":
        entries = [{"type": "session"}, pi("user", ASK), *pi_call("a", "A-1111 B-2222")]
        entries += pi_call("b", "C-3333")
        entries += [{"type": "compaction", "summary": summary, "firstKeptEntryIndex": 4}]
        entries += pi_call("c", "ok", command="use A-1111 B-2222 C-3333")
    else:
        use = {"type": "tool_use", "id": "c", "name": "f", "input": {"x": ["A-1111", "B-2222"]}}
        entries = [claude({"role": "user", "content": "A-1111 B-2222"}), claude(CHAT[1])]
        entries += [claude({"role": "user", "content": summary}, isCompactSummary=True)]
        entries += [claude({"role": "assistant", "content": [use]})]
    report = audit(saved(entries, lines=True), 9999)
    assert list(report.dropped.value) == ["B-2222"] and "Real compactions: 1" in str(report)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ({"contents": [{"role": "user", "parts": [{"text": ASK}]}]}, "Gemini"),
        ({"conversations": [{"from": "human", "value": ASK}]}, "ShareGPT"),
        ({"name": "my-package"}, "no messages"),
    ],
)
def test_anything_else_is_refused_by_name_with_how_to_convert_it(saved, data, named):
    with pytest.raises(KitError, match=f"{named}.*Write each message as"):
        read_log(saved(data))


CURSOR = [{"role": m["role"], "message": {"content": [LOOKING]}} for m in CHAT[:2]]


@needs_node
def test_other_transcripts_go_through_the_library(saved):
    assert gist(read_log(saved(CURSOR, lines=True))[0])[0] == [
        ("user", "Looking."),
        ("assistant", "Looking."),
    ]


def test_without_the_extra_it_says_what_to_install(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "trajectory", None)
    with pytest.raises(KitError, match=r"\[logs\]"):
        read_log(saved(CURSOR, lines=True))


def said_in(log):
    return [message["content"] for message in log if message["role"] == "user"]


def node(uuid, parent, role, content, **more):
    return claude({"role": role, "content": content, **more}, uuid=uuid, parentUuid=parent)


def test_what_is_typed_during_a_claude_code_turn_is_the_users(saved):
    def attached(uuid, parent, **fields):
        return {"type": "attachment", "uuid": uuid, "parentUuid": parent, "attachment": fields}

    entries = [
        node("a", None, "user", "Deploy."),
        node("b", "a", "assistant", "Deploying."),
        {"type": "queue-operation", "operation": "enqueue", "content": "Not to prod!"},
        attached("c", "b", type="queued_command", prompt="Not to prod!", commandMode="prompt"),
        attached(
            "d", "c", type="queued_command", prompt="Job 4 ended", commandMode="task-notification"
        ),
        node("e", "d", "assistant", "I see."),
    ]
    (log,) = read_log(saved(entries, lines=True))
    assert said_in(log) == ["Deploy.", "Not to prod!"] and not log.unread


def test_a_rewind_is_left_out_but_parallel_calls_are_not(saved):
    def call(name):
        return [{"type": "tool_use", "id": name, "name": "look", "input": {}}]

    def result(name):
        return [{"type": "tool_result", "tool_use_id": name, "content": f"saw {name}"}]

    entries = [
        node("1", None, "user", "Go."),
        node("2", "1", "assistant", call("x"), id="reply"),
        node("3", "2", "assistant", call("y"), id="reply"),
        node("4", "3", "user", result("y")),
        node("5", "2", "user", result("x")),
        node("6", "5", "assistant", "Which?"),
        node("7", "6", "user", "The old one."),
        node("8", "7", "assistant", "Deleted."),
        node("9", "6", "user", "The new one."),
    ]
    (log,) = read_log(saved(entries, lines=True))
    assert said_in(log) == ["Go.", "The new one."] and "Deleted" not in str(log)
    assert "saw x" in str(log) and "saw y" in str(log) and "left out: 2" in str(log.notes)


def codex(item):
    return {"type": "response_item", "payload": item}


def test_a_rollback_in_codex_and_a_fork_in_pi_are_left_out(saved):
    texts = {"1": "Go.", "2": "The old one.", "3": "The new one."}
    first, old, new = ({"type": "message", "role": "user", "content": t} for t in texts.values())
    rollback = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    rolled_back = [*map(codex, [first, old, *RESPONSES[1:]]), rollback, codex(new)]
    forked = [
        pi("user", t) | {"id": i, "parentId": None if i == "1" else "1"} for i, t in texts.items()
    ]
    for entries in (rolled_back, [{"type": "session", "id": "s"}, *forked]):
        (log,) = read_log(saved(entries, lines=True))
        assert [message["content"] for message in log] == ["Go.", "The new one."]


def test_an_encrypted_compaction_is_not_blamed(saved):
    hidden = {
        "message": "",
        "replacement_history": [{"type": "compaction", "encrypted_content": "x"}],
    }
    use = ITEM | {"arguments": '{"path": "logs/café-7.txt"}'}
    entries = [*map(codex, RESPONSES), {"type": "compacted", "payload": hidden}, codex(use)]
    report = audit(saved(entries, lines=True), 9999)
    assert len(report.uses) and report.dropped.empty and "encrypted" in str(report)


SHOT = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 50_000}}
PROSE = "Plain words here. " * 1000


def after_the_call(*blocks):
    result = {"type": "tool_result", "tool_use_id": "c", "content": list(blocks)}
    return [*ANTHROPIC[:2], {"role": "user", "content": [result]}]


@pytest.mark.parametrize(
    ("data", "tokens"),
    [
        ([*map(claude, after_the_call(SHOT))], 1600),
        (after_the_call({"type": "document", "source": {"type": "text", "data": PROSE}}), 5200),
        (after_the_call({"type": "search_result", "content": [LOOKING | {"text": PROSE}]}), 5200),
        (
            [
                USER,
                {"type": "web_search_call", "id": "w", "action": {"query": "café"}},
                {"type": "image_generation_call", "id": "i", "result": "QUJD" * 50_000},
                {"type": "computer_call", "call_id": "c", "action": {"type": "screenshot"}},
                {
                    "type": "computer_call_output",
                    "call_id": "c",
                    "output": {"type": "computer_screenshot", "image_url": "QUJD" * 50_000},
                },
            ],
            3200,
        ),
    ],
    ids=["screenshot", "document", "search result", "built-in tools"],
)
def test_pictures_cost_a_picture_and_text_costs_its_text(saved, data, tokens):
    report = audit(saved(data, lines=True), 99_999)
    assert report.rows["runs"][0]["tokens"] == pytest.approx(tokens, rel=0.05) and not report.unread


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_an_entry_that_is_not_understood_is_named_and_fails_strict(saved, doomrot, name):
    file = saved([*TRANSCRIPTS[name], {"type": "telepathy", "message": USER}], lines=True)
    status, said, _ = doomrot("audit", file, "--budget", 99_999, "--strict")
    assert status == 1 and "1 of “telepathy”" in said


def test_openhands_older_events_are_read_and_an_unknown_one_is_counted():
    call = {"id": "c1", "function": {"name": "bash", "arguments": '{"command": "ls src/a1"}'}}
    reply = {"choices": [{"message": {"tool_calls": [call]}}]}
    tool = {"function_name": "bash", "tool_call_id": "c1", "model_response": reply}
    events = [
        {"source": "environment", "observation": "agent_state_changed"},
        {"source": "user", "action": "message", "args": {"content": "Look in src/a1."}},
        {"source": "user", "observation": "null"},
        {
            "source": "agent",
            "action": "run",
            "args": {"thought": "I will."},
            "tool_call_metadata": tool,
        },
        {"source": "agent", "observation": "run", "content": "main.py", "tool_call_metadata": tool},
        {"source": "agent", "action": "condensation", "args": {"summary": "Looked."}},
    ]
    (log,) = read_log([{"id": n, "message": "", "timestamp": ""} | e for n, e in enumerate(events)])
    assert [message["content"] for message in log[:3]] == ["Look in src/a1.", "I will.", "main.py"]
    assert log[1]["tool_calls"][0]["function"] == call["function"]
    assert log.unread == {"OpenHands condensation": 1}


BOOKKEEPING = {
    "claude code": [
        {"type": "mode", "mode": "plan", "sessionId": "s"},
        {"type": "cost-state", "totalCostUSD": 0.4, "modelUsage": {"m": {"inputTokens": 9}}},
        {"type": "pr-link", "prNumber": 3, "prUrl": "https://git.example/pull/3"},
        {"type": "queue-operation", "content": ASK},
        {"type": "api-request-blob", "message": USER},
    ],
    "codex": [
        {"type": "world_state", "payload": {"full": True, "state": {"notes": {"text": ASK}}}},
        {"type": "token_usage_record", "payload": {"usage": {"input_tokens": 9}}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": ASK}},
        {"type": "response_item", "payload": {"type": "ghost_snapshot", "ghost_commit": {}}},
    ],
    "pi": [
        {"type": "usage", "id": "u", "parentId": "earlier", "usage": {"input": 9}},
        {"type": "custom", "customType": "notes", "data": {"content": ASK}},
    ],
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_bookkeeping_is_skipped_whatever_it_is_called(name):
    entries = [*TRANSCRIPTS[name], *BOOKKEEPING[name], {"type": "next-month", "count": 2}]
    (log,) = read_log(entries)
    assert gist(log) == gist(CHAT) and not log.unread


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("claude code", {"type": "new", "uuid": "n", "parentUuid": "a", "words": ASK}),
        ("codex", {"type": "new", "payload": {"author": "helper", "content": ASK}}),
        ("codex", {"type": "response_item", "payload": {"type": "new", "words": ASK}}),
        ("pi", {"type": "new", "targetId": "a", "replacement": {"content": ASK}}),
    ],
)
def test_an_entry_with_a_message_or_a_place_in_the_conversation_is_no_bookkeeping(name, entry):
    assert read_log([*TRANSCRIPTS[name], entry])[0].unread == {"new": 1}


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


REMINDER = "<system-reminder>\nThe list of tasks is empty.\n</system-reminder>"
NOTICE = "<task-notification>\n<status>failed</status>\n</task-notification>"
INTERRUPTED = "[Request interrupted by user for tool use]"


def command(arguments):
    return f"<command-name>/review</command-name>\n  <command-args>{arguments}</command-args>"


@pytest.mark.parametrize(
    ("content", "origin", "typed"),
    [
        ("The build has ended.", "task-notification", None),
        ("Please look at my branch.", "peer", None),
        ("Carry on.", "a kind from next month", None),
        (f"{NOTICE}\nRead the output file.", None, None),
        (blocks(INTERRUPTED), None, None),
        (blocks(INTERRUPTED, "Use the other file."), None, "Use the other file."),
        ("<bash-stdout>a.txt</bash-stdout><bash-stderr></bash-stderr>", None, None),
        ("<local-command-stdout>Signed in</local-command-stdout>", None, None),
        (blocks("<ide_opened_file>a.py</ide_opened_file>", "Fix it."), "human", "Fix it."),
        (f"{REMINDER}\n\nFix it.", None, "Fix it."),
        (command(""), None, None),
        (command("the cart"), "human", "/review the cart"),
        ("<my-button>Pay</my-button>", None, "<my-button>Pay</my-button>"),
        ("What is a <bash-input>ls</bash-input>?", None, "What is a <bash-input>ls</bash-input>?"),
    ],
)
def test_only_what_a_person_typed_is_the_users_in_claude_code(content, origin, typed):
    marks = {"origin": {"kind": origin}} if origin else {}
    opening = [node("a", None, "user", "Go."), node("b", "a", "assistant", "Going.")]
    queued = {"type": "queued_command", "prompt": content, **marks}
    attached = {"type": "attachment", "uuid": "c", "parentUuid": "b", "attachment": queued}
    for last in (node("c", "b", "user", content) | marks, attached):
        (log,) = read_log([*opening, last])
        assert said_in(log) == ["Go.", *filter(None, [typed])]
        assert len(log) > 2  # the model saw it, whoever wrote it


def test_a_result_beside_an_interruption_stays_with_its_call():
    result = ANTHROPIC[2] | {"content": [*ANTHROPIC[2]["content"], *blocks(INTERRUPTED)]}
    (log,) = read_log([*map(claude, [*ANTHROPIC[:2], result])])
    assert gist(log[:3]) == gist(CHAT) and said_in(log) == [ASK] and not log.notes


@pytest.mark.parametrize("added", [REMINDER, NOTICE, INTERRUPTED])
def test_nor_are_a_harnesss_words_pinned_from_a_request(chat, added):
    messages = chat.user(ASK).works(2).user(added).works()
    assert audit({"messages": messages}, 200, policies="evict").pins == [ASK]


@pytest.mark.parametrize(
    ("text", "is_typed"),
    [("<turn_aborted>\nStopped.\n</turn_aborted>", False), ("<order_id> is missing.", True)],
)
def test_codex_adds_only_whole_elements(text, is_typed):
    (log,) = read_log([codex({"type": "message", "role": "user", "content": text})])
    assert said_in(log) == [text] * is_typed


def attachment(uuid, parent, kind, beside=(), **fields):
    place = {"uuid": uuid, "parentUuid": parent, **dict(beside)}
    return {"type": "attachment", "attachment": {"type": kind, **fields}, **place}


def test_the_last_prompt_snapshot_is_the_system_prompt_and_the_tools():
    tools = [{"name": "bash", "description": "Runs a command."}]
    entries = [
        node("1", None, "user", "Go."),
        attachment("2", "1", "prompt_snapshot", systemPrompt=["Be slow."], tools=tools),
        node("3", "2", "assistant", "Going."),
        attachment("4", "3", "prompt_snapshot", systemPrompt=["Be quick.", "Be kind."]),
        attachment("5", None, "prompt_snapshot", {"isSidechain": True}, systemPrompt=["Search."]),
    ]
    (log,) = read_log(entries)
    assert gist(log)[0] == [
        ("system", "Be quick.\nBe kind."),
        ("user", "Go."),
        ("assistant", "Going."),
    ]
    assert log.tools == tools


def test_an_attachment_counts_as_it_was_sent_where_the_log_says_how():
    old, new = {"version": "1"}, {"version": "2"}
    entries = [
        node("1", None, "user", "Go."),
        attachment("2", "1", "date", old, date="Monday"),
        attachment("3", "2", "date", new | {"rendered": [{"content": "It is Friday."}]}, date="5"),
        attachment("4", "3", "hook_success", new, stdout="Never sent."),
    ]
    assert [m["content"] for m in read_log(entries)[0]] == ["Go.", "Monday", "It is Friday."]


def test_pi_may_save_its_system_prompt_and_tools():
    tools = [{"name": "bash"}]
    system = pi("system", "Be quick.", sections={"style": "Be kind."}, toolsAdded=tools)
    (log,) = read_log([system, pi("user", ASK)])
    assert log == [{"role": "system", "content": "Be quick.\nBe kind."}, USER]
    assert log.tools == tools and not log.unread


@pytest.mark.parametrize("asked", [command("A-7305"), "<ide_selection>A-7305</ide_selection>\nGo."])
def test_what_comes_with_the_first_request_is_not_always_in_view(chat, asked):
    messages = chat.user(asked).says(PROSE[:600]).user("And?").says(PROSE[:600]).user("So?")
    entries = list(map(claude, messages.calls("use", None, it="A-7305")))
    assert list(audit(entries, 200, policies="evict").uses.in_window) == [False]


@pytest.mark.parametrize("policy", ["pin", "ledger"])
def test_a_harnesss_notices_can_leave_the_window_and_are_never_the_request(policy):
    entries = [claude(USER)]
    for n in range(12):
        notice = {"role": "user", "content": f"Job J-{n}00 ended. {PROSE[:200]}"}
        entries += [claude({"role": "assistant", "content": "Noted."}), claude(notice, isMeta=True)]
    use = {"type": "tool_use", "id": "c", "name": "f", "input": {"job": ["J-000", "J-1100"]}}
    entries += [claude({"role": "assistant", "content": [use]})]
    found = audit(entries, 300, policies=policy).to_json()
    assert not found["overflows"] and [row["status"] for row in found["losses"]] == ["kept"]
    assert [row["source"] for row in found["uses"]] == ["system"] * 2
    assert [row["in_window"] for row in found["uses"]] == [False, True]


def test_an_unknown_block_is_counted_even_inside_a_result():
    assert read_log(after_the_call({"type": "hologram", "of": "a café"}))[0].unread == {
        "hologram": 1
    }


@needs_node
def test_what_an_environment_reports_through_the_library_is_not_the_users():
    seen = {"observation": {"results": [{"content": "The disk is full."}]}}
    steps = [{"source": "user", "message": "Go."}, {"source": "agent", "message": "Going.", **seen}]
    run = {"schema_version": "ATIF-v1.4", "session_id": "s", "agent": {"name": "a", "version": "1"}}
    (log,) = read_log(run | {"steps": [s | {"step_id": n} for n, s in enumerate(steps, 1)]})
    assert said_in(log) == ["Go."] and "disk is full" in str(log)


@pytest.mark.parametrize("damage", [{"args": True}, {"tool_call_metadata": {"tool_call_id": [1]}}])
def test_a_field_of_the_wrong_shape_is_refused(damage):
    event = {"id": 1, "source": "agent", "message": "", "timestamp": "", "action": "run"}
    event["tool_call_metadata"] = {"tool_call_id": "c", "function_name": "bash"}
    assert read_log([event])
    with pytest.raises(KitError, match="is damaged"):
        read_log([event | damage])
