import json
import subprocess
import sys
import threading

import pytest
from filelock import FileLock

from doomrot_kit import load
from doomrot_kit.studies.folder import RunFolder


@pytest.fixture
def sweep(server, tmp_path):
    """The words of a four-episode sweep against the mock."""
    model = ["--model", "mock", "--base-url", server.url, "--skip-gate"]
    return ["sweep", "replication", "--out", str(tmp_path / "run"), "--seeds", "1", *model]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.json*")}


def test_a_sweep_shows_progress_asks_no_prompt_twice_and_verifies(doomrot, sweep, server, tmp_path):
    status, _, progress = doomrot(*sweep)
    assert status == 0 and "4/4" in progress
    assert len(server.requests) == len({json.dumps(body) for body in server.requests})
    assert doomrot("verify", tmp_path / "run")[0] == 0
    assert server.url not in (tmp_path / "run" / "manifest.json").read_text()

    before, asked = contents(tmp_path / "run"), len(server.requests)
    assert doomrot(*sweep)[0] == 0
    assert contents(tmp_path / "run") == before and len(server.requests) == asked


def test_a_killed_sweep_continues_and_loses_no_finished_call(doomrot, sweep, server, tmp_path):
    hanging, released = threading.Event(), threading.Event()

    def hang_on_the_21st(body):
        if len(server.requests) == 21:
            hanging.set()
            released.wait()
        return server.play_well(body)

    server.answer = hang_on_the_21st
    with subprocess.Popen([sys.executable, "-m", "doomrot_kit", *sweep, "--workers", "1"]) as run:
        assert hanging.wait(120)
        run.kill()
    released.set()
    folder, finished = RunFolder(tmp_path / "run"), server.requests[:20]
    assert len(folder.calls()) == 20
    for file in (folder.calls_file, folder.episodes_file):
        with file.open("a") as out:
            out.write('{"half a li')

    assert doomrot(*sweep)[0] == 0
    assert not any(body in finished for body in server.requests[20:])
    assert doomrot(*sweep, "--out", tmp_path / "unbroken")[0] == 0
    assert load(folder.path).records == load(tmp_path / "unbroken").records


@pytest.mark.parametrize("change", [["--model", "other"], ["--max-tokens", "64"]])
def test_a_folder_with_other_settings_is_refused_and_untouched(doomrot, sweep, tmp_path, change):
    doomrot(*sweep)
    before = contents(tmp_path / "run")
    status, _, error = doomrot(*sweep, *change)
    assert status == 1 and "other settings" in error and contents(tmp_path / "run") == before


def test_more_seeds_extend_a_run(doomrot, sweep, tmp_path):
    doomrot(*sweep)
    assert doomrot(*sweep, "--seeds", "2")[0] == 0
    assert list(load(tmp_path / "run").episodes.seed) == [100] * 4 + [101] * 4


def test_a_server_failure_is_no_loss_and_is_played_again(doomrot, sweep, server, tmp_path):
    failure = server.refuses(500, "out of memory")
    server.answer = lambda body: failure if "Summarise" in str(body) else server.play_well(body)
    status, _, error = doomrot(*sweep)
    episodes = load(tmp_path / "run").episodes
    assert status == 1 and "2 episodes ended in an error" in error
    assert list(episodes.won.isna()) == list(episodes.policy == "compact")
    cells = json.loads(doomrot("stats", tmp_path / "run", "--json")[1])["cells"]
    assert {cell["policy"] for cell in cells} == {"evict"}

    server.answer = server.play_well
    assert doomrot(*sweep)[0] == 0
    assert list(load(tmp_path / "run").episodes.won) == [False, False, True, True]


def test_reuse_copies_replies_and_asks_nothing(doomrot, sweep, server, tmp_path):
    doomrot(*sweep)
    server.requests.clear()
    assert doomrot(*sweep, "--out", tmp_path / "copy", "--reuse", tmp_path / "run")[0] == 0
    assert not server.requests and doomrot("verify", tmp_path / "copy")[0] == 0


def test_a_second_sweep_on_one_folder_is_refused(doomrot, sweep, tmp_path):
    with FileLock(tmp_path / "run" / ".lock"):
        status, _, error = doomrot(*sweep)
    assert status == 1 and "Another sweep" in error


def test_a_yardsticks_sweep_is_labelled_as_scripted(doomrot, tmp_path):
    doomrot("sweep", "pilot", "--out", tmp_path, "--model", "oracle", "--seeds", 1)
    assert list(load(tmp_path).episodes.model) == ["scripted:oracle"] * 2
    assert doomrot("verify", tmp_path)[0] == 0
