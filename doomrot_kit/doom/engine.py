"""ViZDoom, kept running between episodes and out of the user's folder, and what steers in it."""

import atexit
import contextlib
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from doomrot_kit.context.errors import KitError
from doomrot_kit.doom.level import ROWS, UNITS, Cell, Level, Point, cell_of, generate, middle_of
from doomrot_kit.doom.wad import wad

TICS_PER_STEP = 4  # of 35 a second. Replays match only while this stays fixed
SKILL = 1  # the monsters hurt, but a death would say nothing about the model
EMPTY_ROOM = "\n".join(["###", *["..#"] * (ROWS - 2), "###"])  # it cannot start without a level

# Its input closes when we are gone, even after a kill that lets us run no code of our own.
TIDY = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"

_starting = threading.Lock()  # the working folder belongs to the whole process
_idle: defaultdict[tuple[bool, bool], list["Engine"]] = defaultdict(list)


def engine_is_installed() -> bool:
    return find_spec("vizdoom") is not None


def require_engine() -> None:
    if not engine_is_installed():
        raise KitError("This needs the engine, and ViZDoom is not installed. Run: doomrot doctor")


class Engine:
    def __init__(self, camera: bool = False, shutters: bool = False) -> None:
        require_engine()
        import vizdoom

        self.crashes = (
            vizdoom.ViZDoomErrorException,
            vizdoom.ViZDoomUnexpectedExitException,
            vizdoom.ViZDoomIsNotRunningException,
        )
        self.camera, self.shutters = camera, shutters
        self.frames: list[Any] = []  # with a camera: one picture for each point of `path`
        self.path: list[Point] = []
        self.mid_step = False
        with _starting:
            self.folder = new_folder()
        (self.folder / "first.wad").write_bytes(wad(generate(0, 0, EMPTY_ROOM)))
        self._start()
        atexit.register(self.close)

    def _start(self) -> None:
        import vizdoom

        camera = self.camera
        self.doom = doom = vizdoom.DoomGame()
        home = Path(vizdoom.__file__).parent
        if sys.platform == "linux":
            doom.set_vizdoom_path(str(self._mortal_launcher(home / "vizdoom")))
        doom.set_doom_game_path(str(home / "freedoom2.wad"))
        doom.set_doom_scenario_path(str(self.folder / "first.wad"))
        doom.set_doom_skill(SKILL)
        doom.set_window_visible(False)
        sizes = vizdoom.ScreenResolution
        # A wide screen sees further to each side, where a fork has its doors.
        doom.set_screen_resolution(sizes.RES_512X288 if camera else sizes.RES_160X120)
        doom.set_screen_format(vizdoom.ScreenFormat.RGB24)
        doom.set_render_hud(camera)
        doom.set_available_game_variables([vizdoom.GameVariable.HEALTH])
        doom.set_objects_info_enabled(True)
        doom.set_sectors_info_enabled(self.shutters)  # it slows every step
        doom.set_episode_start_time(16)  # input is ignored while the weapon comes up
        buttons = ["TURN_LEFT_RIGHT_DELTA", "MOVE_FORWARD", "ATTACK", "USE"]
        doom.set_available_buttons([getattr(vizdoom.Button, name) for name in buttons])
        # The engine reads and leaves settings files in the folder that it starts in.
        with _starting, contextlib.chdir(self.folder):
            doom.init()
        for shared_memory in Path("/dev/shm").glob(f"ViZDoom*{doom.get_instance_id()}"):
            shared_memory.unlink()  # both sides hold it open, so now a kill leaks nothing

    def _mortal_launcher(self, program: Path) -> Path:
        """Write a launcher whose engine ends when Python does, even after a kill."""
        launcher = self.folder / "launch"
        command = f"setpriv --pdeathsig KILL {shlex.quote(str(program))}"
        launcher.write_text(f'#!/bin/sh\nexec setsid {command} "$@"\n')
        launcher.chmod(0o700)
        return launcher

    def load(self, level: Level, seed: int) -> None:
        (self.folder / "level.wad").write_bytes(wad(level))
        self.seed, self.actions = seed, list[list[float]]()
        self.frames, self.path = [], []
        self._do(self._replay)
        if cell_of(self.position) != level.start:  # after a bad WAD it plays a stock level
            raise KitError("ViZDoom did not load the level. Reinstall it: pip install vizdoom")

    def step(
        self, turn: float = 0, forward: bool = False, shoot: bool = False, use: bool = False
    ) -> None:
        """Hold the controls for one step. `turn` is in degrees, anticlockwise."""
        self.actions.append([-turn / TICS_PER_STEP, forward, shoot, use])
        self._do(lambda: self.doom.make_action(self.actions[-1], TICS_PER_STEP))

    def _do(self, command: Callable[[], object]) -> None:
        """Run a command. After a crash a new engine replays the seed and its actions."""
        self.mid_step = True
        try:
            command()
            self._look()
        except self.crashes:
            self.doom.close()
            self._start()
            self._replay()
            self._look()
        self.mid_step = False

    def _replay(self) -> None:
        self.doom.set_doom_map("file:level.wad")  # milliseconds, where a restart takes 0.25 s
        self.doom.set_seed(self.seed)
        self.doom.new_episode()
        for action in self.actions:
            self.doom.make_action(action, TICS_PER_STEP)

    def _look(self) -> None:
        self.finished = self.doom.is_episode_finished()
        self.dead = self.doom.is_player_dead()
        state: Any = self.doom.get_state()
        if state is None:
            return
        self.health = state.game_variables[0]
        self.ceilings = [sector.ceiling_height for sector in state.sectors or []]
        self.things: list[tuple[str, Point]] = []
        for thing in state.objects or []:
            point = thing.position_x / UNITS, -thing.position_y / UNITS
            self.things.append((thing.name, point))
            if thing.name == "DoomPlayer":
                self.position, self.angle = point, thing.angle
        self.path.append(self.position)
        if self.camera:
            self.frames.append(state.screen_buffer)

    def close(self) -> None:
        atexit.unregister(self.close)
        self.doom.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def borrow_engine(camera: bool = False, shutters: bool = False) -> Engine:
    try:
        return _idle[camera, shutters].pop()
    except IndexError:
        return Engine(camera, shutters)


def give_back(engine: Engine) -> None:
    """Return an engine to the pool, unless it was interrupted in the middle of a step."""
    if engine.mid_step:
        engine.close()
    else:
        _idle[engine.camera, engine.shutters].append(engine)


def before_fork() -> None:
    """Close the idle engines, since a child process cannot share its parent's."""
    _starting.acquire()
    for engines in list(_idle.values()):
        while engines:
            engines.pop().close()


if sys.platform != "win32":
    os.register_at_fork(
        before=before_fork, after_in_parent=_starting.release, after_in_child=_starting.release
    )


@cache
def scratch() -> tuple[Path, subprocess.Popen]:
    """Return a temporary folder, and the process that removes it however this one ends."""
    folder = Path(tempfile.mkdtemp(prefix="doomrot-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-S", "-c", TIDY, str(folder)]
    return folder, subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=scratch()[0]))


MAX_TURN = 60  # degrees in one step
NEAR = 0.45  # cells
PATIENCE = 8  # steps without progress; a door opens in three
MAX_FIGHT = 150  # steps


class Navigator:
    """The marine's legs and trigger finger. It goes where it is sent and never picks a goal."""

    def __init__(self, engine: Engine, level: Level) -> None:
        self.engine = engine
        self.level = level

    def walk_to(self, goal: Cell) -> bool:
        """Walk to a cell. Return False if something stood in the way, such as a locked door."""
        here = cell_of(self.engine.position)
        route = self.level.route(here, goal)
        while route:
            stop = 0
            while stop + 1 < len(route) and self._open_floor_between(here, route[stop + 1]):
                stop += 1
            here, route = route[stop], route[stop + 1 :]
            if not self._head_for(middle_of(here)):
                return False
        return True

    def shoot_at(self, target: Point) -> None:
        bearing = self._bearing(target)
        self.engine.step(turn=clamp(bearing), shoot=abs(bearing) < 5)

    def face(self, target: Point) -> None:
        for _ in range(4):  # also lets the marine slide to a halt
            if not self.engine.finished:
                self.engine.step(turn=clamp(self._bearing(target)))

    def press(self) -> None:
        """Step up to the wall ahead, and use it once."""
        self.engine.step(forward=True)
        self.engine.step(use=True)

    def _head_for(self, target: Point) -> bool:
        closest, stalled = math.inf, 0
        while not self.engine.finished and stalled < PATIENCE:
            distance = math.dist(self.engine.position, target)
            if distance < NEAR:
                return True
            closest, stalled = (distance, 0) if distance < closest - 0.1 else (closest, stalled + 1)
            bearing = self._bearing(target)
            # DOOM reacts to the press of "use", so it is tapped and not held.
            tap = self.level.at(cell_of(target)) in "DL" and len(self.engine.path) % 2 == 0
            self.engine.step(turn=clamp(bearing), forward=abs(bearing) < 30, use=tap)
        return False

    def _open_floor_between(self, a: Cell, b: Cell) -> bool:
        (west, east), (north, south) = sorted((a[0], b[0])), sorted((a[1], b[1]))
        rectangle = "".join(row[west : east + 1] for row in self.level.grid[north : south + 1])
        return not set(rectangle) & set("#DLG")

    def _bearing(self, target: Point) -> float:
        x, y = self.engine.position
        heading = math.degrees(math.atan2(y - target[1], target[0] - x))
        # Rounded, so that the last digits of a platform's atan2 cannot change a replay.
        return round((heading - self.engine.angle + 180) % 360 - 180, 2)


def clamp(bearing: float) -> float:
    return max(-MAX_TURN, min(MAX_TURN, bearing))
