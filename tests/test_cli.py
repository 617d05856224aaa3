import ast
import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from PIL import Image

from doomrot_kit.models.tokens import token_counter
from doomrot_kit.paths import HOME, PACKAGE


def python(script, **env):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("play --task maze", "door, keycard"),
        ("play --policy forget --budget 144", "full, evict"),
        ("play --policy evict", "needs a budget"),
        ("play --policy evict --budget 20", "Raise the budget"),
        ("play --policy evict --budget lots", "whole number"),
        ("play --policy evict --budget 100", "--base-url"),
        ("play --seed 777", "seeds 0-9"),
        ("play --seed -1", "from 0"),
        ("play --rooms 100000", "to 100"),
        ("play --model orcale", "Did you mean 'oracle'?"),
        ("play --policy evcit", "Did you mean 'evict'?"),
        ("play --base-url http://127.0.0.1:1/v1", "--model"),
        ("play --colour red", "--help"),
        ("sweep everything --out x", "pilot, rot"),
        ("verify nowhere", "no manifest.json"),
        ("stats nowhere.csv", "no file"),
        ("play --sign right", "task signs"),
        ("play --task signs --sign up", "right, none, wrong"),
        ("audit nowhere.json --budget 100", "nowhere.json"),
        ("audit nowhere.json", "--budget"),
        ("audit nowhere.json --budget 100 --ask 4417", "a question"),
        ("", "--help"),
    ],
)
def test_bad_input_gets_one_line_of_advice(doomrot, words, advice):
    status, _, error = doomrot(*words.split())
    assert status != 0 and error.count("\n") == 1 and advice in error


def test_a_missing_extra_is_named(doomrot, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    status, _, error = doomrot("play", "--model", "some/model")
    assert status == 1 and error.count("\n") == 1 and "'.[local]'" in error


def test_play_prints_the_documented_columns(doomrot):
    episode = json.loads(doomrot(*["play", "--policy", "evict", "--budget", 144, "--json"])[1])
    columns = "episode model task policy budget seed outcome won turns tokens answer condition"
    assert {*columns.split(), "objective_on_arrival"} <= episode.keys()
    columns = "episode turn phase prompt prompt_tokens objective_visible reply intent kind"
    assert {*columns.split()} <= episode["log"][0].keys()
    assert episode["tokens"] > sum(turn["prompt_tokens"] for turn in episode["log"])


def test_play_tells_the_story_and_saves_a_gif(doomrot, tmp_path):
    story = doomrot("play", "--model", "oracle", "--rooms", 1, "--gif", tmp_path / "a.gif")[1]
    assert story.endswith("Won (exit): scripted:oracle\n")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 10


def test_once_the_tokenizer_is_here_playing_needs_no_network_and_no_transformers(doomrot):
    assert doomrot("play")[0] == 0
    script = (
        "import socket, sys; socket.socket.connect = socket.getaddrinfo = None;"
        "sys.modules['transformers'] = sys.modules['torch'] = None;"
        "import doomrot_kit; print(doomrot_kit.play().won)"
    )
    assert python(script).stdout == "True\n"


def test_a_tokenizer_that_cannot_be_fetched_gets_one_line(tmp_path):
    script = "from doomrot_kit.cli import main; main(['play'])"
    error = python(script, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1").stderr
    assert error.count("\n") == 1 and "huggingface.co in reach" in error


def test_the_doctor_passes_a_healthy_kit(doomrot):
    status, said, _ = doomrot("doctor")
    assert status == 0 and said.count("\nok ") == 5


def test_the_doctor_says_what_to_do_about_each_fault(tmp_path):
    script = (
        "import sys, pathlib, jupyter_core.paths, doomrot_kit.studies.folder as folder;"
        "sys.modules['vizdoom'] = None; jupyter_core.paths.jupyter_path = lambda *_: [];"
        f"folder.DATA = pathlib.Path({str(tmp_path)!r});"
        "from doomrot_kit.cli import main; sys.exit(main(['doctor']))"
    )
    ran = python(script, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert ran.returncode == 1 and ran.stdout.count("FAILED") == 5 and not ran.stderr
    for advice in ("only-binary", "HF_HOME", "git restore", "jupyterlab_widgets"):
        assert advice in ran.stdout


def test_the_librarys_advice_names_arguments_and_never_flags():
    commands = {"cli.py", "commands.py", "doctor.py", "lab.py", "exercises.py"}
    for file in (file for file in PACKAGE.rglob("*.py") if file.name not in commands):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Raise | ast.Return | ast.Expr):
                assert not re.search(r" --[a-z]", ast.unparse(node)), f"{file.name}, {node.lineno}"


def test_doctor_says_what_to_do_about_a_changed_tokenizer(doomrot, monkeypatch, tmp_path):
    (file := tmp_path / "tokenizer.json").write_text("{}")
    token_counter()
    monkeypatch.setenv("DOOMROT_TOKENIZER", str(file))
    status, said, _ = doomrot("doctor")
    assert status == 1 and "FAILED  recording" in said and "SHA-256 is 7b6a" in said


def test_any_failed_download_of_the_tokenizer_is_advice_and_the_lab_still_opens(
    doomrot, monkeypatch, tmp_path
):
    def broken(*file):
        raise RuntimeError("The transfer broke off.")

    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", broken)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", opened.append)
    token_counter.cache_clear()
    status, _, error = doomrot("lab")
    assert status == 0 and opened and "huggingface.co in reach" in error


@pytest.mark.parametrize(("python_version", "engines"), [("3.14", 1), ("3.15", 0)])
def test_apple_silicon_asks_for_the_engine_only_where_it_has_a_wheel(python_version, engines):
    mac = {"sys_platform": "darwin", "platform_machine": "arm64", "python_version": python_version}
    project = tomllib.loads((HOME / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [r for r in map(Requirement, project["dependencies"]) if r.name == "vizdoom"]
    assert sum(requirement.marker.evaluate(mac) for requirement in wanted) == engines
