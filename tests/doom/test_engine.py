import os
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
import vizdoom

from doomrot_kit import play
from doomrot_kit.tasks.door import Door
from doomrot_kit.tasks.keycard import Keycard

pytestmark = pytest.mark.engine


def test_the_engines_lock_keeps_the_exit_shut_until_the_keycard_is_taken():
    with closing(Keycard(0, rooms=0).start()) as game:
        engine = game.engine
        game.act("exit")
        assert "did not open" in game.observation and not engine.finished
        game.act("keycard")
        game.act("exit")
        assert engine.finished and game.outcome == "exit"


def test_monsters_fight_back_and_a_death_is_read_from_the_engine():
    with closing(Door(0).start()) as game:
        engine = game.engine
        assert "imp" in game.observation
        for _ in range(20_000):
            if engine.finished:
                break
            engine.step()
        assert engine.doom.get_game_variable(vizdoom.GameVariable.HEALTH) <= 0
        game.act("explore")
        assert game.outcome == "died"


def test_a_seed_plays_the_same_with_the_camera_on_and_after_other_levels():
    paths = []
    for camera, seed in ((False, 3), (False, 4), (False, 3), (True, 3)):
        with closing(Door(seed).start(camera)) as game:
            while not game.outcome:
                game.act("south")
            paths.append(game.engine.path)
    assert paths[0] == paths[2] == paths[3] != paths[1]


def test_an_interrupted_episode_does_not_spoil_the_next():
    def interrupted(prompt):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play(model=interrupted)
    assert play(model="oracle").won


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tie a child to its parent")
def test_killing_python_leaves_no_engine_and_no_files(tmp_path):
    script = "import doomrot_kit as d; d.play(model='oracle'); print(flush=True); input()"
    (folder := tmp_path / "café runs").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=folder, env=env, **pipes) as python:
        python.stdout.readline()
        (engine,) = [c for c in psutil.Process(python.pid).children() if "vizdoom" in c.name()]
        python.kill()

    def running():
        try:
            return engine.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        time.sleep(0.05 * running())
    assert not running()
    assert list(folder.iterdir()) == []


FORKED = """
import multiprocessing
from doomrot_kit import play

def game(seed):
    return play(seed=seed, model="oracle")

alone = [game(seed) for seed in range(4)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(game, range(4)) == alone, game(0) == alone[0], alone[0].outcome)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a pool does not fork")
def test_games_in_a_forked_pool_play_as_they_do_in_its_parent():
    said = subprocess.check_output([sys.executable, "-c", FORKED], text=True, timeout=120)
    assert said == "True True exit\n"
