"""Where real servers differ from OpenAI's, and from each other."""

import json
import signal
import subprocess
import sys
import threading
from os.path import commonprefix

import pytest

from doomrot_kit import load, play, sweep, verify
from doomrot_kit.context.errors import ServerError
from doomrot_kit.context.estimate import estimate
from doomrot_kit.models.opening import open_model
from doomrot_kit.models.tokens import ESTIMATES, token_counter
from doomrot_kit.studies.folder import RunFolder


def on(server, **options):
    return play("door", **{"rooms": 0} | options, model="mock", base_url=server.url)


def sweep_words(server, folder, model="mock"):
    words = ["sweep", "replication", "--out", str(folder), "--seeds", "1"]
    return [*words, "--model", model, "--base-url", server.url]


def refusing(server, option, status, body):
    server.answer = lambda sent: (status, body) if option in sent else server.play_well(sent)


def test_a_refused_temperature_is_played_without_and_recorded(server, tmp_path):
    refusing(server, "temperature", *server.refuses(400, "'temperature' does not support 0"))
    with pytest.warns(UserWarning, match="sampled at its own"):
        sweep("pilot", tmp_path, "mock", server.url, seeds=1)
    assert load(tmp_path).episodes.won.all() and verify(tmp_path) == []
    assert all(r.changes == {"temperature": None} for r in RunFolder(tmp_path).replies().values())


@pytest.mark.parametrize(
    ("option", "status", "body"),
    [
        ("logprobs", 403, {"error": {"message": "You may not request logprobs from this model"}}),
        ("logprobs", 400, [{"error": {"message": "Logprobs is not enabled"}}]),
        ("max_completion_tokens", 422, {"detail": [{"loc": ["body", "max_completion_tokens"]}]}),
        ("seed", 400, b'Unknown name "seed"'),
        ("logprobs", 200, {"error": {"message": "The provider has no logprobs"}}),
    ],
)
def test_an_option_is_dropped_however_it_is_refused(server, option, status, body):
    refusing(server, option, status, body)
    assert on(server, temperature=1).won and option not in server.requests[-1]


def test_fewer_alternatives_are_asked_for_before_none(server):
    refusal = server.refuses(400, "'top_logprobs' must be at most 5")
    server.answer = lambda b: refusal if b["top_logprobs"] > 5 else server.play_well(b)
    assert on(server).won


@pytest.mark.parametrize(
    ("body", "quoted"),
    [
        ({"error": {"message": "Provider went away"}}, "Provider went away"),
        ({"choices": [{"finish_reason": "content_filter: RECITATION"}]}, "RECITATION"),
        ({"choices": [{"message": {"content": "nor"}, "finish_reason": "error"}]}, "with error"),
        ({"choices": [{"message": {"content": None, "refusal": "I cannot."}}]}, "I cannot."),
    ],
)
def test_a_fault_under_status_200_is_an_error_that_quotes_the_server(server, body, quoted):
    server.answer = lambda _: (200, body)
    with pytest.raises(ServerError, match=quoted):
        on(server)


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "thinking", "thinking": [{"text": "south?"}]}, {"type": "text", "text": "north"}],
        "north \ud83d",
    ],
    ids=["parts", "half an emoji"],
)
def test_odd_content_is_read_and_a_null_probability_is_unknown(server, content):
    logprobs = {
        "content": [{"token": "north", "top_logprobs": [{"token": "north", "logprob": None}]}]
    }
    server.answer = lambda _: server.says(content, logprobs=logprobs)
    episode = on(server)
    assert episode.won and episode.log[0].probabilities is None
    assert episode.log[0].reply.encode()


@pytest.mark.filterwarnings("ignore:The server cut")
@pytest.mark.parametrize("kind", ["cached", "thrifty", "cutting"])
def test_only_a_prompt_that_was_cut_is_said_to_be(server, kind):
    def answer(body):
        texts = [json.dumps(sent["messages"]) for sent in server.requests[-2:]]
        new = len(texts[-1]) - len(commonprefix(texts)) * (len(texts) - 1)
        count = {"cached": new // 4, "thrifty": len(texts[-1]) // 7}.get(kind)
        return server.says("north", usage={"prompt_tokens": count or min(len(texts[-1]) // 4, 90)})

    server.answer = answer
    log = on(server, rooms=6).log
    assert not log[0].cut_by_server and log[-1].cut_by_server == (kind == "cutting")


def test_a_thinking_model_is_asked_not_to_and_if_it_must_gets_advice(server):
    thought = 200, {"choices": [{"message": {"reasoning": "Well"}, "finish_reason": "stop"}]}
    server.answer = lambda b: server.play_well(b) if b.get("reasoning_effort") else thought
    assert on(server).won
    server.answer = lambda _: thought
    with pytest.warns(UserWarning, match="only thought.*max_tokens"):
        on(server)


def test_a_spent_quota_stops_at_once(doomrot, server, tmp_path):
    server.answer = lambda _: (429, {"error": {"type": "insufficient_quota"}})
    status, _, error = doomrot(*sweep_words(server, tmp_path), "--workers", 1)
    assert status == 1 and "no quota" in error and len(server.requests) == 1


def test_a_mistyped_name_does_not_block_the_folder(doomrot, server, tmp_path):
    missing = server.refuses(404, "no such model")
    server.answer = lambda b: server.play_well(b) if b["model"] == "mock" else missing
    assert doomrot(*sweep_words(server, tmp_path, "mcok"))[0] == 1
    assert doomrot(*sweep_words(server, tmp_path))[0] == 0 and verify(tmp_path) == []

    gate = json.loads((file := tmp_path / "gate" / "episodes.jsonl").read_text().splitlines()[0])
    file.write_text(file.read_text().replace(gate["ending"], "Lost."))
    assert verify(tmp_path)[0].startswith("gate/: ")


@pytest.fixture
def heeding_ctrl_c():
    """A shell's background job ignores it, and so would every process that the job starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.usefixtures("heeding_ctrl_c")
@pytest.mark.parametrize("twice", [False, True])
def test_ctrl_c_keeps_the_replies_in_flight_and_a_second_does_not_wait(server, tmp_path, twice):
    asked, released = threading.Event(), threading.Event()

    def hang(body):
        asked.set()
        released.wait(120)
        released.set()  # so that an unheard signal fails the test, and does not hang it
        return server.play_well(body)

    server.answer = hang
    command = [sys.executable, "-m", "doomrot_kit", *sweep_words(server, tmp_path), "--skip-gate"]
    with subprocess.Popen([*command, "--workers", "1"], stderr=subprocess.PIPE) as run:
        assert asked.wait(120)
        run.send_signal(signal.SIGINT)
        assert any(b"in flight" in line for line in run.stderr)
        run.send_signal(signal.SIGINT) if twice else released.set()
        try:
            assert run.wait(60) == 130
        finally:
            released.set()
    assert len(RunFolder(tmp_path).calls()) == (not twice)


def test_a_reply_or_a_name_cannot_drive_the_terminal(doomrot, server, tmp_path):
    server.answer = lambda _: server.refuses(400, "\x1b[2J")
    (file := tmp_path / "runs.csv").write_text("task,policy,won\n\x1b[2J,evict,1\n")
    said = doomrot("play", "--model", "\x1b[2J", "--base-url", server.url) + doomrot("stats", file)
    server.answer = lambda _: server.says("\x1b[2J")
    said += doomrot("play", "--rooms", 0, "--model", "\x1b[2J", "--base-url", server.url)
    assert "\x1b" not in "".join(map(str, said)) and "[2J" in said[-2]


@pytest.mark.filterwarnings("ignore:The server cut")
@pytest.mark.parametrize("drops", [False, True])
def test_a_server_that_drops_only_the_oldest_message_is_found_out(server, drops):
    def answer(body):
        system, *chat = body["messages"]
        read = [system, *chat[drops:]]
        return server.says("Hello.", usage={"prompt_tokens": len(json.dumps(read)) // 4})

    server.answer = answer
    episode = play("exchange", model="mock", base_url=server.url, ask_on_approach=False)
    assert episode.arrival.cut_by_server == drops


def test_a_servers_prompt_is_estimated_as_fit_would_and_an_older_run_still_verifies(
    server, tmp_path
):
    order = "Refund 7f3a-91bc-e04d-55a2c8, 1,250.75 EUR, to 4417 1234 5678 9113."
    counter = open_model("mock", server.url).counter
    assert counter.count_text(order) == estimate(order) >= token_counter().count_text(order)
    sweep("pilot", tmp_path, "mock", server.url, seeds=1, tokenizer="estimate")
    assert load(tmp_path).episodes.tokens_estimated.all() and verify(tmp_path) == []


def test_an_estimate_that_run_folders_name_never_changes():
    text = "Jack's quixotic POD-xkqzj-77 strengths cost 1,250.75 € in Ελλάδα."
    counts = {name: token_counter(name).count_text(text) for name in ESTIMATES}
    assert counts == {"estimate": 21, "estimate by kind": 31, "estimate by spelling": 44}
