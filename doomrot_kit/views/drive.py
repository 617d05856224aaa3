"""The viewer's screen, with the learner at the controls."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from doomrot_kit.context.errors import KitError
from doomrot_kit.context.policies import Policy, run_policy
from doomrot_kit.core.agent import Agent, Prompts
from doomrot_kit.core.positions import LookUpGame
from doomrot_kit.core.task import APPROACH, Task
from doomrot_kit.doom.game import DoomTask
from doomrot_kit.doom.level import Level
from doomrot_kit.models.calls import Reply, Request
from doomrot_kit.models.recorded import recorded_model
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.studies.plan import Arm
from doomrot_kit.tasks import CATALOGUE
from doomrot_kit.views.film import Film, banner
from doomrot_kit.views.markup import error_note, panel, tag
from doomrot_kit.views.viewer import Viewer, make_reel, turn_panels
from doomrot_kit.views.widgets import WithStill
from doomrot_kit.views.window_panel import WindowView

AGAIN = "start again"
BRISK_MS = 50


class Drive(WithStill, widgets.VBox):
    """Any task, with a button for each intent. It starts where the intents begin to count."""

    def __init__(
        self,
        task: str | type[Task] = "keycard",
        seed: int = 0,
        told: bool = True,
        policy: str | Policy = "full",
        budget: int | None = None,
        **options: Any,
    ) -> None:
        arm = Arm(task, policy, budget, told=told)
        code = CATALOGUE.including([arm])
        # With a budget, the long way round is the point.
        arm.options = {**({} if budget else code.task_class(task).by_hand), **options}
        self.setup = code.playable(arm, seed=seed)
        self.task, self.policy = code.task(self.setup), code.policies[self.setup.policy]
        if self.task.tools:
            raise KitError("A button cannot fill in a tool's arguments. Play it with `model=NAME`.")
        self.name = f"the {self.task.name} task, by hand"
        self.intents: list[str] = []
        self.buttons = {
            name: widgets.Button(description=name, layout={"width": "auto"})
            for name in (*self.task.menu, AGAIN)
        }
        for name, button in self.buttons.items():
            button.on_click(partial(self.press, name))
        self.bar = widgets.HBox(list(self.buttons.values()), layout={"flex_flow": "row wrap"})
        self.bar.add_class("doomrot-buttons")
        self.viewer, self.fault = Viewer(reel=self._play()), widgets.HTML()
        super().__init__([self.bar, self.fault, self.viewer])

    def still(self) -> Markup:
        return self.viewer.still()

    def press(self, name: str, button: object = None) -> None:
        if self.outcome and name != AGAIN:
            return
        before = self.intents
        self.intents = [] if name == AGAIN else [*before, name]
        try:
            self.viewer.reel, self.fault.value = self._play(), ""
        except Exception as error:  # a learner's own game may fail, and JupyterLab would hide it
            self.intents, self.fault.value = before, str(tag("div.doomrot", error_note(error)))
        if self.buttons[name].disabled:  # it would keep the focus, and swallow Shift+Enter
            self.buttons[AGAIN].focus()

    def _play(self) -> dict[str, Any]:
        """Return the latest move's reel. It replays the game, so no engine is held meanwhile."""
        task = self.task
        level = task.level if isinstance(task, DoomTask) else None
        film = Film(level)
        game = task.start(camera=True) if isinstance(task, DoomTask) else task.start()
        with closing(game):
            lines, waiting = [game.observation], list(self.intents)
            film.add_move(game)
            while (waiting or game.phase == APPROACH) and not game.outcome:
                game.act(None if game.phase == APPROACH else waiting.pop(0))
                lines.append(game.observation)
                film.add_move(game, with_pictures=not waiting and game.phase != APPROACH)
        self.outcome: str | None = game.outcome
        for intent in task.menu:
            unknown = isinstance(game, LookUpGame) and not game.knows(intent)
            self.buttons[intent].disabled = bool(self.outcome) or unknown
        last = len(film.frames) - 1
        first = min(film.starts[-1] + 1, last) if self.intents else last
        views = {at: film.frames[at] for at in range(first, last + 1)}
        if level and not self.outcome:
            level = without_secrets(level)
        frames = [{"at": at, "turn": 0, "ms": BRISK_MS} for at in views]
        ending = banner(self.outcome, task.win) if self.outcome else None
        panels = self._panels(lines, game.asks or task.question)
        reel = make_reel(frames, views, [panels], level, film.trail, ending, len(views) - 1)
        return reel | {"by_hand": True}

    def _panels(self, observations: list[str], question: str) -> Markup:
        task = self.task
        transcript = [task.objective, *observations] if self.setup.told else observations
        prompts = Prompts(task.system, question)
        window = Agent(prompts, self.setup, ask_the_recording, token_counter()).window
        lines = run_policy(self.policy, transcript, window)
        view = WindowView(
            "What a model would see",
            task.objective,
            transcript,
            lines,
            window.count(lines),
            window.budget,
            question,
        )
        limit, meanings = "", dict.fromkeys(task.menu, "")
        if isinstance(task, DoomTask):
            limit, meanings = f" of {task.turns}", {i: f": {task.help(i)}" for i in task.menu}
        menu = tag("ul", *(tag("li", tag("b", i), meaning) for i, meaning in meanings.items()))
        status = f"you · {len(self.intents)}{limit} turns used"
        return turn_panels(f"{task.name} task · by hand", status, panel("Your intents", menu), view)


def ask_the_recording(request: Request) -> Reply:
    """Get a summary for a policy. Only then are the recorded replies read from disk."""
    return recorded_model().ask(request)


def without_secrets(level: Level) -> Level:
    """Return the level with its exit hidden, if there is a choice of ways to go."""
    if "exit" in level.places:
        return level
    grid = tuple(row.replace("X", ".") for row in level.grid)
    return replace(level, grid=grid, things=())
