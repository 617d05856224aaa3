"""Servers as users meet them, played by a mock on loopback."""

import math
import os
import socket

import pytest

from doomrot_kit import play
from doomrot_kit.context import POLICIES
from doomrot_kit.context.errors import ServerError
from doomrot_kit.models.endpoint import is_this_machine
from doomrot_kit.models.tokens import RECORDED_MODEL


def at_the_fork(server, **options):
    return play("door", seed=0, rooms=0, model="mock", base_url=server.url, **options)


def test_an_episode_is_won_and_its_counts_are_marked_as_estimates(server):
    episode = play("keycard", model="mock", base_url=server.url)
    assert episode.won and episode.row()["tokens_estimated"]
    assert server.requests[-1]["messages"][1]["content"] in episode.log[-1].prompt
    assert not at_the_fork(server, tokenizer=RECORDED_MODEL).row()["tokens_estimated"]


def test_the_server_can_come_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert play(rooms=0, model="mock").won
    assert play(rooms=0, model="oracle").won and len(server.requests) == 1


def test_a_prompt_cut_by_the_server_is_flagged(server):
    server.answer = lambda _: server.says("north", usage={"prompt_tokens": 40})
    with pytest.warns(UserWarning, match="cut the prompt"):
        (turn,) = at_the_fork(server).log
    assert turn.cut_by_server and not turn.objective_visible


@pytest.mark.parametrize("content", [None, "", "<think>north, or"])
def test_a_reply_that_ran_out_is_invalid_and_comes_with_advice(server, content):
    server.answer = lambda _: server.says(content, "length")
    with pytest.warns(UserWarning, match="max_tokens"):
        episode = at_the_fork(server)
    assert [(turn.intent, turn.kind) for turn in episode.log] == [(None, "invalid")] * 6


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        ("maybe south</think>north", "north"),
        ("<think>south?</think>\n\nNORTH", "north"),
        ("**North.**", "north"),
        ('{"intent": "north"}', "north"),
        ("north\n\nThe exit is not south.", "north"),
        ("north?\nOr south.", None),
        ("north or south?", None),
        ("Not north.", None),
        ("northwest", None),
    ],
)
def test_replies_are_read_for_their_one_intent(server, reply, intent):
    server.answer = lambda _: server.says(reply)
    assert at_the_fork(server).log[0].intent == intent


@pytest.mark.parametrize("refused", ["max_tokens", "max_completion_tokens", "logprobs"])
def test_a_refused_option_is_dropped_and_a_reply_limit_stays(server, refused):
    refusal = server.refuses(400, f"Unsupported parameter: '{refused}'")
    server.answer = lambda body: refusal if refused in body else server.play_well(body)
    assert at_the_fork(server).won
    last = server.requests[-1]
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 16


def test_a_server_that_ignores_the_newer_limit_still_gets_the_older(server):
    server.answer = lambda body: server.says("north" if "max_tokens" in body else "north or south")
    assert at_the_fork(server).won


def test_what_the_server_leaves_out_stays_unknown(server):
    (turn,) = at_the_fork(server).log
    assert turn.probabilities is None and not turn.cut_by_server


def test_logprobs_become_each_intents_probability(server):
    shares = {"north": 0.5, " North": 0.2, "ex": 0.1, "sou": 0.1}  # "ex" starts two intents
    top = [{"token": token, "logprob": math.log(p)} for token, p in shares.items()]
    logprobs = {"content": [{"token": "north", "logprob": -0.7, "top_logprobs": top}]}
    server.answer = lambda _: server.says("north", logprobs=logprobs)
    assert at_the_fork(server).log[0].probabilities == {"north": 0.7, "south": 0.1}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("budget", [144, 288])
def test_a_template_that_wants_strict_role_order_accepts_every_policy(server, policy, budget):
    def strict(body):
        in_order = [message["role"] for message in body["messages"]] == ["system", "user"]
        return server.play_well(body) if in_order else server.refuses(400, "roles must alternate")

    server.answer = strict
    budget = None if policy == "full" else budget
    assert play("door", policy, budget, model="mock", base_url=server.url).outcome != "error"


def test_an_empty_summary_is_logged_and_leaves_the_transcript_whole(server):
    server.answer = lambda b: server.play_well(b) if "Options" in str(b) else server.says("")
    with pytest.warns(UserWarning, match="summariser returned nothing"):
        episode = play("door", "compact", 144, model="mock", base_url=server.url)
    assert episode.won and episode.transcript == play("door", model="oracle").transcript


def test_a_passing_failure_is_retried(server):
    statuses = [429, 503]
    server.answer = lambda b: (
        server.refuses(statuses.pop(), "") if statuses else server.play_well(b)
    )
    assert at_the_fork(server).won


@pytest.mark.parametrize("body", [{"detail": "no"}, b"<html>hello</html>", b""])
def test_an_answer_that_is_no_completion_is_a_server_error(server, body):
    server.answer = lambda _: (200, body)
    with pytest.raises(ServerError, match="/v1"):
        at_the_fork(server)


@pytest.mark.parametrize("status", [400, 401])
def test_the_key_never_shows_in_an_error(server, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up")
    server.answer = lambda _: server.refuses(status, "bad key sk-made-up")
    with pytest.raises(ServerError) as error:
        at_the_fork(server)
    assert "sk-made-up" not in str(error.value)


def test_a_dead_server_gets_one_line(doomrot, deaf_address, monkeypatch):
    monkeypatch.setattr("doomrot_kit.models.endpoint.RETRIES", 0)
    url = f"http://{deaf_address}/v1"
    status, _, error = doomrot("play", "--model", "mock", "--base-url", url)
    assert status == 1 and error.count("\n") == 1 and "Start it" in error


@pytest.fixture
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("doomrot_kit.models.endpoint.RETRIES", 0)


@pytest.fixture
def deaf_address():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize(("name", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks5")])
def test_a_server_on_this_machine_is_reached_past_a_proxy(
    server, deaf_address, monkeypatch, name, scheme
):
    monkeypatch.setenv(name, f"{scheme}://{deaf_address}")
    assert at_the_fork(server).won
    server.answer = lambda _: server.refuses(500, "down")
    with pytest.raises(ServerError, match="down") as error:
        at_the_fork(server)
    assert "proxy" not in str(error.value)


def test_which_hosts_are_this_machine():
    here = ["localhost", "llm.localhost.", "127.0.0.1", "127.8.0.2", "::1", "0.0.0.0"]
    elsewhere = ["localhost.example", "notlocalhost", "127.0.0.1.example", "192.0.2.1", ""]
    assert list(filter(is_this_machine, here + elsewhere)) == here
    assert is_this_machine(socket.gethostname().lower())


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize("answer", [(502, b""), (401, b""), (200, b"<html>Sign in</html>"), None])
def test_a_failure_through_a_proxy_says_so(server, deaf_address, monkeypatch, answer):
    """The mock plays the proxy, so the server's name is never looked up."""
    proxy = f"127.0.0.1:{server.server_port}" if answer else deaf_address
    monkeypatch.setenv("HTTP_PROXY", f"http://me:made-up@{proxy}")
    server.answer = lambda _: answer
    with pytest.raises(ServerError, match="through the proxy in HTTP_PROXY") as error:
        play(rooms=0, model="mock", base_url="http://models.invalid/v1")
    assert "made-up" not in str(error.value) and bool(server.requests) == bool(answer)
