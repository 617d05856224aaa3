"""What goes wrong in a classroom. A killed sweep is in studies/test_sweep.py."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from doomrot_kit import load, play
from doomrot_kit.tasks.door import Door

pytestmark = pytest.mark.engine
DOOMROT = [sys.executable, "-m", "doomrot_kit"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it is promised on Linux only")


def engines(pid=None):
    return [child for child in psutil.Process(pid).children() if "vizdoom" in child.name()]


def have_ended(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    for _ in range(200):
        time.sleep(0.05 * any(map(running, processes)))
    return not any(map(running, processes))


def crash_the_engines():
    assert (crashed := engines())
    for engine in crashed:
        with suppress(psutil.NoSuchProcess):
            engine.kill()
    assert have_ended(crashed)


@pytest.fixture
def kernel(tmp_path):
    manager, client = start_new_kernel(cwd=tmp_path)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run_cell(client, code, **options):
    return client.execute_interactive(code, timeout=120, **options)["content"]


def test_an_engine_that_crashed_while_idle_is_replaced():
    expected = play(model="oracle")
    crash_the_engines()
    assert play(model="oracle") == expected


def test_an_engine_that_crashes_mid_game_is_replaced_and_the_game_goes_on_unchanged():
    paths = []
    for crash in (False, True):
        with closing(Door(0).start()) as game:
            while not game.outcome:
                if crash and game.turn == 4:
                    crash_the_engines()
                game.act("north")
            paths.append((game.outcome, game.engine.path))
    assert paths[0] == paths[1] and paths[0][0] == "exit"


@pytest.mark.parametrize("delay", [0.02, 0.4])
def test_an_interrupted_cell_can_be_run_again(kernel, delay):
    manager, client = kernel
    # Imported first, since Python cannot load a compiled module twice if that is interrupted.
    run_cell(client, "import numpy, vizdoom; from doomrot_kit import play, tokens; tokens('warm')")

    def interrupt(message):
        if message["msg_type"] == "stream":
            time.sleep(delay)
            manager.interrupt_kernel()

    cell = "print(flush=True)\nwhile True: play(model='oracle')"
    assert run_cell(client, cell, output_hook=interrupt)["ename"] == "KeyboardInterrupt"
    assert run_cell(client, "assert play(model='oracle').won")["status"] == "ok"


@linux_only
def test_a_killed_kernel_leaves_no_engine_and_no_folder(kernel):
    manager, client = kernel
    run_cell(client, "import doomrot_kit; doomrot_kit.play(model='oracle');")
    assert (started := engines(manager.provisioner.pid))
    folder, family = Path(started[0].cwd()), psutil.Process(manager.provisioner.pid).children()
    assert folder.parent.name.startswith("doomrot-")
    os.kill(manager.provisioner.pid, signal.SIGKILL)
    assert have_ended(family) and not folder.parent.exists()


@linux_only
@pytest.mark.slow
def test_a_killed_sweep_leaves_no_engine_and_keeps_its_finished_episodes(doomrot, tmp_path):
    words = ["sweep", "pilot", "--out", str(tmp_path), "--model", "oracle", "--seeds", "10"]
    file = tmp_path / "episodes.jsonl"
    with subprocess.Popen([*DOOMROT, *words]) as sweep:
        while not (file.exists() and b"\n" in file.read_bytes()):
            assert sweep.poll() is None
            time.sleep(0.01)
        started = engines(sweep.pid)
        sweep.kill()
    finished = file.read_bytes().rpartition(b"\n")[0]
    assert started and have_ended(started)
    assert doomrot(*words)[0] == 0 and file.read_bytes().startswith(finished)
    assert len(file.read_bytes().splitlines()) == 20


@pytest.mark.slow
def test_two_sweeps_at_once_leave_one_sound_folder(doomrot, tmp_path):
    folder = tmp_path / "résultats du jour"
    words = ["sweep", "pilot", "--out", folder, "--model", "oracle", "--seeds", "4"]
    sweeps = [subprocess.Popen([*DOOMROT, *words], stderr=subprocess.PIPE) for _ in range(2)]
    for sweep in sweeps:
        error = sweep.communicate()[1]
        assert sweep.returncode == 0 or b"Another sweep" in error
    assert (
        len((folder / "episodes.jsonl").read_bytes().splitlines()) == len(load(folder).records) == 8
    )
    assert doomrot("verify", folder)[0] == 0


@linux_only
def test_a_read_only_working_folder_and_a_temporary_one_with_accents(tmp_path):
    (temporary := tmp_path / "café 北").mkdir()
    # Not even root can write in /sys.
    options = {"cwd": "/sys", "env": os.environ | {"TMPDIR": str(temporary)}, "text": True}
    assert "Won (exit)" in subprocess.check_output(
        [*DOOMROT, "play", "--model", "oracle"], **options
    )
    refused = subprocess.run([*DOOMROT, "lab"], capture_output=True, **options)
    assert refused.stderr.count("\n") == 1 and "that you can write to" in refused.stderr


@pytest.mark.parametrize("command", ["stats", "verify", "sweep"])
def test_a_newer_record_format_is_refused_by_name_and_left_alone(doomrot, tmp_path, command):
    (manifest := tmp_path / "manifest.json").write_text('{"format": 99}')
    status, _, error = doomrot(command, *["pilot", "--out"] * (command == "sweep"), tmp_path)
    assert status == 1 and "format 99" in error and manifest.read_text() == '{"format": 99}'
