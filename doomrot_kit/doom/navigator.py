"""The marine's legs and trigger finger. It goes where it is sent and never picks a goal."""

import math

from doomrot_kit.doom.engine import Engine
from doomrot_kit.doom.level import Cell, Level, Point, cell_of, middle_of

MAX_TURN = 60  # degrees in one step
NEAR = 0.45  # cells
PATIENCE = 8  # steps without progress; a door opens in three
MAX_FIGHT = 150  # steps


class Navigator:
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
