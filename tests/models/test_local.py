"""The in-process model and a real server, on a model small enough for any machine."""

import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from doomrot_kit import load, play, sweep, verify
from doomrot_kit.models import tokens
from doomrot_kit.models.calls import Request
from doomrot_kit.models.opening import local_model
from doomrot_kit.models.recorded import RECORDED_FILES, recorded_model
from doomrot_kit.playing import prompts_of

torch = pytest.importorskip("torch", reason="needs the extra `local`")
transformers = pytest.importorskip("transformers", reason="needs the extra `local`")

from doomrot_kit.models.local import (  # noqa: E402
    LocalModel,  # noqa: E402
    PackedLinear,
    WidenedLinear,
)
from doomrot_kit.models.prefix_cache import PrefixCache  # noqa: E402

pytestmark = pytest.mark.slow

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = Request("Be brief.", "Name three colours.", max_tokens=8)


@pytest.fixture(scope="module")
def model():
    return LocalModel(SMALL)


@pytest.mark.parametrize("family", ["llama", "smollm3", "qwen3", "mistral"])
@pytest.mark.parametrize("capacity", [40, 1000])
def test_shared_prefixes_give_the_logits_of_a_plain_pass(family, capacity):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4, "vocab_size": 50}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "pad_token_id": 0}
    reach = {"sliding_window": 8} if family == "mistral" else {}
    config = transformers.AutoConfig.for_model(
        family, initializer_range=0.3, **sizes | heads | reach
    )
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    stem = torch.randint(1, 50, (20,)).tolist()
    prompts = [(*stem[:n], *torch.randint(1, 50, (n % 7,)).tolist()) for n in range(3, 21)]
    with torch.no_grad():
        expected = {prompt: network(torch.tensor([prompt])).logits[0, -1] for prompt in prompts}

    cache = PrefixCache(network, capacity)
    for batch in (prompts[::2], prompts):
        found = dict(cache.next_logits(batch))
        assert found.keys() == set(batch)
        for prompt in batch:
            torch.testing.assert_close(found[prompt], expected[prompt], atol=1e-3, rtol=1e-3)


def test_a_prompt_is_never_computed_twice_nor_a_shared_prefix(model):
    request = Request("Rules.", "A long log. " * 20 + "Which?", ("north", "south"), max_tokens=1)
    reply = model.ask(request)
    computed = model.cache.tokens_computed
    assert model.ask(request) == reply and model.cache.tokens_computed == computed
    model.ask(replace(request, user=request.user + " Now."))
    assert 0 < model.cache.tokens_computed - computed < 12 < reply.prompt_tokens


def test_greedy_text_is_what_a_plain_pass_picks_near_ties_aside(model):
    counting = replace(STORY, user="Count from one to ten in words.")
    prompt = model.tokenizer.apply_chat_template(counting.messages, add_generation_prompt=True)
    written = model.tokenizer.encode(model.ask(counting).text, add_special_tokens=False)
    network = transformers.AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32)
    with torch.no_grad():
        logits = network(torch.tensor([prompt["input_ids"] + written[:-1]])).logits[0]
    logits = logits[-len(written) :]
    shortfall = logits.max(-1).values - logits[range(len(written)), written]
    assert len(written) > 1  # how it goes on depends on the CPU's rounding
    assert shortfall.max() < 0.3  # bfloat16 rounds such logits to an eighth


def test_sampling_follows_the_seed(model):
    requests = [replace(STORY, temperature=1.5, seed=seed) for seed in range(3)]
    texts = [model.ask(request).text for request in requests]
    model.kept.by_key.clear()
    assert len(set(texts)) > 1 and model.ask(requests[0]).text == texts[0]


def test_an_episode_has_a_probability_for_every_intent():
    turn = play("door", rooms=0, model=SMALL, max_tokens=2).log[0]
    assert len(turn.probabilities) == 6 and 0 < sum(turn.probabilities.values()) <= 1.001


@pytest.mark.parametrize("name", tokens.SHIPPED_TEMPLATES)
def test_the_templates_that_are_written_out_are_the_real_ones(name):
    real = tokens.chat_template(tokens.chat_tokenizer(name))
    assert tokens.SHIPPED_TEMPLATES[name](STORY.messages) == real(STORY.messages)


@pytest.mark.parametrize("faster", [WidenedLinear, partial(PackedLinear, dtype=torch.float32)])
def test_a_float32_layer_gives_what_the_layer_gave(faster):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(64, 1100).bfloat16(), torch.randn(1, 5, 64).bfloat16()
    with torch.no_grad():
        torch.testing.assert_close(faster(layer)(x), layer(x), atol=0.02, rtol=0.02)


def loaded(model):
    return "cache" in vars(model)


def test_replies_are_kept_between_runs_and_known_by_the_models_files(
    doomrot, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("DOOMROT_CACHE", str(tmp_path))
    (tmp_path / "mine.replies.jsonl").write_text("not the kit's")
    first = LocalModel(SMALL)
    first.cache = model.cache
    reply = first.ask(STORY)
    (file,) = tmp_path.glob("doomrot-*.replies.jsonl")
    assert STORY.user not in file.read_text()

    copy = shutil.copytree(first.folder, tmp_path / "under another name")
    second = LocalModel(str(copy))
    assert second.ask(STORY) == reply and not loaded(second)
    with (copy / "config.json").open("a") as config:
        config.write(" ")
    assert LocalModel(str(copy)).known(STORY) is None

    assert "1 replies" in doomrot("cache")[1]
    monkeypatch.setenv("DOOMROT_CACHE", "off")
    assert LocalModel(SMALL).known(STORY) is None and "is off" in doomrot("cache")[1]
    monkeypatch.setenv("DOOMROT_CACHE", str(tmp_path))
    assert doomrot("cache", "--clear")[0] == 0 and LocalModel(SMALL).known(STORY) is None
    assert (tmp_path / "mine.replies.jsonl").exists()


def test_the_recorded_model_reuses_the_shipped_replies_at_any_revision(tmp_path, monkeypatch):
    """Its 6 GB of weights are stood in for by their hashes, so any new prompt would fail."""
    monkeypatch.setattr("doomrot_kit.models.local.locate", lambda name: (tmp_path, "not ours"))
    monkeypatch.setattr("doomrot_kit.models.local.hashes_of", lambda files: RECORDED_FILES)
    live, recorded = play(model=tokens.RECORDED_MODEL), play()
    local_model.cache_clear()
    assert live == recorded

    monkeypatch.setattr("doomrot_kit.models.local.hashes_of", lambda files: {"other": "weights"})
    request = prompts_of(recorded).decision(recorded.log[0].window, recorded.setup)
    assert recorded_model().look_up(request)
    assert not LocalModel(tokens.RECORDED_MODEL).known(request)


def test_the_example_is_swept_on_a_real_model(example, tmp_path):
    sweep(example.plan, tmp_path, SMALL, seeds=1, max_tokens=2, skip_gate=True)
    played = [episode for episode in load(tmp_path).records if episode.model == SMALL]
    assert len(played) == 4 and all(episode.arrival.probabilities for episode in played)
    assert verify(tmp_path, example.plan) == []


def test_an_episode_against_transformers_serve(tmp_path):
    pytest.importorskip("fastapi", reason="needs transformers[serving]")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", SMALL, "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "server.log"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.3)
            url = f"http://127.0.0.1:{port}/v1"
            episode = play("door", "evict", 144, 0, SMALL, url, tokenizer=SMALL, max_tokens=4)
        finally:
            server.kill()
    assert episode.outcome in ("exit", "dead_end", "timeout")
    assert all(turn.reply and not turn.cut_by_server for turn in episode.log)
    assert not episode.arrival.objective_visible


def test_a_conversation_with_tools_is_counted_as_the_models_own_template_has_it():
    episode = play("exchange", model="oracle")
    request = prompts_of(episode).decision(episode.transcript, episode.setup)
    own = tokens.chat_template(tokens.chat_tokenizer(tokens.RECORDED_MODEL))(request.messages)
    assert own == tokens.token_counter().template(request.messages) and "item_id" in own
