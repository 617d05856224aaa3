"""The one loop: observe, fit the window, ask, act."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doomrot_kit.agent import Agent
from doomrot_kit.calls import Ask, Request
from doomrot_kit.context.policies import POLICIES, Policy
from doomrot_kit.errand_maps import MAP_POLICIES
from doomrot_kit.errors import ServerError, require_choice
from doomrot_kit.hand_overs import HAND_OVERS
from doomrot_kit.models.base import Model
from doomrot_kit.models.replies import read_intent
from doomrot_kit.models.scripted import YARDSTICKS, Scripted
from doomrot_kit.record import Episode, Turn
from doomrot_kit.setups import Setup
from doomrot_kit.world.engine import borrowed_engine, engine_is_installed
from doomrot_kit.world.errand import make_errand
from doomrot_kit.world.errand_game import ErrandGame
from doomrot_kit.world.game import Game
from doomrot_kit.world.hub import FIRST_SHIFT, Hub, make_hub
from doomrot_kit.world.hub_game import HubGame
from doomrot_kit.world.signs import make_signs
from doomrot_kit.world.tasks import RULES, TASKS, Task, make_task

ALL_POLICIES = POLICIES | MAP_POLICIES | HAND_OVERS
GAMES: dict[str, type[Game]] = {"errand": ErrandGame, "hub": HubGame}


def play_turns(episode: Episode, game: Game, agent: Agent, policy: Policy) -> None:
    transcript = episode.transcript
    while game.outcome is None:
        agent.start_turn()
        turn, phase, observation = game.turn, game.phase, game.observation

        transcript.append(observation)  # observe
        lines = policy(list(transcript), agent.window)  # fit the window
        reply = agent.decide(lines, turn)  # ask
        intent = read_intent(reply.text, game.task.menu)
        kind = game.judge(intent)
        path = game.act(intent)  # act

        prompt_tokens = agent.count(lines)
        cut = agent.was_cut(prompt_tokens, reply)
        episode.log.append(
            Turn(
                turn=turn,
                phase=phase,
                observation=observation,
                system=RULES,
                window=list(lines),
                question=game.task.question,
                prompt_tokens=prompt_tokens,
                objective_visible=not cut and any(episode.objective in line for line in lines),
                reply=reply.text,
                probabilities=reply.probabilities,
                intent=intent,
                kind=kind,
                cut_by_server=cut,
                summaries=agent.summaries,
                tokens=agent.tokens,
                problems=agent.problems,
                path=[[round(x, 1), round(y, 1)] for x, y in path],
            )
        )
    episode.outcome, episode.ending = game.outcome, game.observation


def run_episode(
    setup: Setup,
    model: Model,
    ask: Ask | None = None,
    policy: Policy | None = None,
    task: Task | None = None,
) -> Episode:
    """A sweep passes its own `ask`, to batch and record the calls of many episodes."""
    task = task or task_for(setup)
    if setup.yardstick:
        model, ask = yardstick(setup.yardstick, task, model), None
    agent = Agent(task, setup, ask or model.ask, model.counter)
    plan = list(task.level.grid)
    episode = Episode(setup, model.name, model.counter.name, task.objective, task.answer, plan)
    with new_game(task) as game:
        try:
            play_turns(episode, game, agent, policy or ALL_POLICIES[setup.policy])
        except ServerError as error:
            episode.ending = str(error)
    return episode


def task_for(setup: Setup) -> Task:
    require_choice("task", setup.task, (*TASKS, "errand", "hub", "signs"))
    if setup.task == "hub":
        return make_hub(setup.seed, setup.world, setup.shift)
    if setup.task == "errand":
        return make_errand(setup.seed, setup.steps, setup.filler)
    if setup.task == "signs":
        return make_signs(setup.seed, setup.sign, setup.rooms, setup.short_menu)
    return make_task(setup.task, setup.seed, setup.rooms, setup.short_menu)


@contextmanager
def new_game(task: Task, camera: bool = False) -> Iterator[Any]:
    """A `Game`, or without the engine a `Playback` that acts as one."""
    if not engine_is_installed():
        from doomrot_kit.playback import Playback

        yield Playback(task)
        return
    with borrowed_engine(camera, shutters=task.name in GAMES) as engine:
        yield GAMES.get(task.name, Game)(task, engine)


def yardstick(name: str, task: Task, model: Model) -> Scripted:
    def oracle(request: Request) -> str:
        if isinstance(task, Hub):  # its objective does not say where to go, so the level must
            return task.solution[max(0, request.seed % 1000 - FIRST_SHIFT - 1)]
        present = request.user.splitlines()[-2:]
        return YARDSTICKS["reader"](replace(request, user="\n".join([task.objective, *present])))

    return Scripted(name, oracle if name == "oracle" else YARDSTICKS[name], model.counter)
