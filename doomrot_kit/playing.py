"""One episode: play it, and try things on its prompts without playing it again."""

import warnings
from dataclasses import replace
from typing import Any

from doomrot_kit.context.errors import KitError, ServerError
from doomrot_kit.context.policies import Policy, full
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.core.agent import SUMMARISE, SUMMARY_TOKENS, Agent, Prompts
from doomrot_kit.core.episode import Episode
from doomrot_kit.core.loop import run_episode, yardstick
from doomrot_kit.core.setup import storable
from doomrot_kit.core.task import Task
from doomrot_kit.doom.game import SYSTEM
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Reply
from doomrot_kit.models.opening import Player, open_model
from doomrot_kit.models.recorded import GO_LIVE, NotRecorded
from doomrot_kit.models.scripted import YARDSTICKS
from doomrot_kit.models.tokens import RECORDED_MODEL, token_counter
from doomrot_kit.studies.coverage import nearest_to
from doomrot_kit.studies.plan import Arm
from doomrot_kit.tasks import CATALOGUE

NOT_RECORDED = "No reply to this prompt was recorded."
OTHERWISE = f"For anything else, use the script `model='reader'`. {GO_LIVE}"
RECORDED_OR_READER = "recorded or reader"
SCRIPT_STANDS_IN = "The script `reader` plays in the model's place, as this game is not recorded."


def play(
    task: str | type[Task] = "door",
    policy: str | Policy = "full",
    budget: int | None = None,
    seed: int = 0,
    model: Player = "recorded",
    base_url: str | None = None,
    *,
    tokenizer: str | None = None,
    told: bool = True,
    temperature: float = 0.0,
    max_tokens: int = 16,
    ask_on_approach: bool = True,
    question_number: int | None = None,
    **options: Any,
) -> Episode:
    """Play one episode.

    `task` is a name or your own `Task`, and further keywords are its options. `policy` is a name or
    your own `policy(transcript, window)`. `model` is a name, or your own function from the
    prompt's text to a reply. With "recorded or reader", that script plays a game that is not
    recorded, and a warning says so.
    """
    arm = Arm(task, policy, budget, told=told, temperature=temperature)
    arm.options = options  # so that one which the task lacks is refused, whatever its name
    code = CATALOGUE.including([arm])
    player = "recorded" if model == RECORDED_OR_READER else model
    setup = code.playable(
        arm,
        seed=storable("seed", seed),
        max_tokens=max_tokens,
        ask_on_approach=ask_on_approach,
        question_number=question_number,
        yardstick=player if player in YARDSTICKS else None,
    )
    task_made, policy_function = code.task(setup), code.policies[setup.policy]
    opened = open_model(player, base_url, tokenizer)
    try:
        episode = run_episode(setup, task_made, policy_function, opened)
    except NotRecorded:
        if model != RECORDED_OR_READER:
            raise NotRecorded(f"{NOT_RECORDED} {nearest_to(setup)} {OTHERWISE}") from None
        warnings.warn(f"{SCRIPT_STANDS_IN} {nearest_to(setup)}", stacklevel=2)
        setup = replace(setup, yardstick="reader")
        episode = run_episode(setup, task_made, policy_function, open_model("reader"))
    if episode.outcome == "error":
        raise ServerError(episode.ending)
    for problem in sorted({problem for turn in episode.log for problem in turn.problems}):
        warnings.warn(problem, stacklevel=2)
    episode.plays_again = play_again
    return episode


def play_again(episode: Episode, **changes: Any) -> Episode:
    """Do the work of `Episode.again`."""
    setup = episode.setup
    same: dict[str, Any] = setup.settings | setup.task_keywords | {"seed": setup.seed}
    same |= {"max_tokens": setup.max_tokens, "ask_on_approach": setup.ask_on_approach}
    del same["yardstick"]  # the player, which comes below
    if episode.players:
        same |= {"task": type(episode.players.task), "policy": episode.players.policy}
    if changes.get("policy") in ("full", full):
        same["budget"] = None
    if "model" not in changes:
        same["model"] = player = player_of(episode, changes.get("base_url"))
        if isinstance(player, str) and player != "recorded":
            same["tokenizer"] = episode.tokenizer  # so that a budget holds the same lines
    same |= changes
    return play(**same)


def player_of(episode: Episode, base_url: str | None) -> str | Model:
    """Return whoever played the episode, by name or as a model that is still open."""
    if base_url:
        return episode.model
    if episode.setup.yardstick in YARDSTICKS:
        return str(episode.setup.yardstick)
    if episode.players:
        return episode.players.model
    if episode.model != RECORDED_MODEL:
        raise KitError(
            f"This game was played by {episode.model}, and a record cannot answer a new prompt. "
            "Say who should, with `model=NAME` and for a server `base_url=URL`."
        )
    return "recorded"


def prompts_of(episode: Episode) -> Prompts:
    if not episode.log:
        raise KitError(f"{episode.setup.name} has no turns. {episode.ending}")
    last = episode.log[-1]
    return Prompts(last.system, last.question, episode.menu, episode.tools)


def task_of(episode: Episode) -> Task | None:
    """Return the episode's task. A run folder does not hold the code of a user's own."""
    if episode.players:
        return episode.players.task
    return CATALOGUE.task(episode.setup) if episode.setup.task in CATALOGUE.tasks else None


def model_for(episode: Episode, model: Player | None, base_url: str | None) -> Model:
    """Return the model that is named, or else the one that played the episode."""
    player = player_of(episode, base_url) if model is None else model
    opened = open_model(player, base_url)
    if player in YARDSTICKS:
        if not (task := task_of(episode)):
            raise KitError(f"A script needs the task {episode.setup.task}. Play that game again.")
        return yardstick(str(player), task, None, opened.counter)
    return opened


def window_for(
    episode: Episode,
    budget: int | None,
    model: Player | None = None,
    base_url: str | None = None,
) -> Window:
    """Return a window that counts this episode's prompts. Its player writes any summaries."""
    agent = Agent(
        prompts_of(episode),
        replace(episode.setup, budget=None),
        lambda request: model_for(episode, model, base_url).ask(request),
        token_counter(episode.tokenizer),
    )
    return replace(agent.window, budget=budget)


def ask(
    episode: Episode,
    lines: Lines,
    model: Player | None = None,
    base_url: str | None = None,
) -> Reply:
    """Return what the episode's player says when these lines are followed by its question."""
    request = prompts_of(episode).decision(lines, episode.setup)
    return model_for(episode, model, base_url).ask(request)


def summarise(
    lines: Lines,
    instruction: str = SUMMARISE,
    model: Player = "recorded",
    base_url: str | None = None,
    max_tokens: int = SUMMARY_TOKENS,
) -> str:
    """Return what the model writes when these lines are followed by an instruction."""
    request = Prompts(SYSTEM).summary(lines, instruction, max_tokens)
    return open_model(model, base_url).ask(request).text


def tokens(text: str) -> list[str]:
    """Return the pieces that the recorded model reads `text` in."""
    return token_counter().split(text)
