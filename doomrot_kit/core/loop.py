"""The one loop: observe, fit the window, ask, act."""

from contextlib import closing
from random import Random

from doomrot_kit.context.errors import KitError, ServerError
from doomrot_kit.context.formats import Message
from doomrot_kit.context.lines import Line
from doomrot_kit.context.policies import Policy, run_policy
from doomrot_kit.core.agent import MAX_TURNS, Agent, Prompts
from doomrot_kit.core.episode import TAKEN, Episode, Players, Turn
from doomrot_kit.core.setup import Setup, storable
from doomrot_kit.core.task import APPROACH, Game, Task
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Ask, Reply, Request
from doomrot_kit.models.scripted import YARDSTICKS, Scripted, cannot_summarise
from doomrot_kit.models.tokens import TokenCounter


def play_turns(episode: Episode, game: Game, agent: Agent, policy: Policy) -> None:
    transcript, usual_question = episode.transcript, agent.prompts.question
    while game.outcome is None:
        turn = len(episode.log) + 1
        if turn > MAX_TURNS:
            raise KitError(f"The game ran past {MAX_TURNS} turns. Have `act` set an outcome.")
        agent.start_turn(game.asks or usual_question)
        phase, observation = game.phase, observed(game)
        asked = episode.setup.ask_on_approach or phase != APPROACH

        transcript.append(observation)  # observe
        lines = run_policy(policy, transcript, agent.window)  # fit the window
        reply = agent.decide(lines, turn) if asked else Reply("")  # ask
        intent = agent.prompts.intent_in(reply.text)
        kind = game.judge(intent) if asked else "unasked"
        game.act(intent)  # act

        prompt_tokens = agent.count(lines)
        cut = agent.was_cut(prompt_tokens, reply)
        episode.log.append(
            Turn(
                turn=turn,
                phase=phase,
                observation=str(observation),
                system=agent.prompts.system,
                window=list(map(str, lines)),
                question=agent.prompts.question,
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
                path=[[round(x, 1), round(y, 1)] for x, y in game.path],
                messages=messages_in(observation),
            )
        )
    episode.outcome, episode.ending = game.outcome, str(observed(game))
    episode.closing = messages_in(game.observation)


def run_episode(
    setup: Setup,
    task: Task,
    policy: Policy,
    model: Model,
    ask: Ask | None = None,
    game: Game | None = None,
) -> Episode:
    """Play one episode. A sweep passes its own `ask`, to batch and record the calls."""
    players = Players(task, policy, model)
    with closing(game or started(task)) as game:
        if setup.yardstick in YARDSTICKS:
            model = yardstick(setup.yardstick, task, game, model.counter)
            ask = model.ask
        prompts = Prompts(task.system, task.question, task.menu, task.tools)
        agent = Agent(prompts, setup, ask or model.ask, model.counter)
        episode = Episode(
            setup=setup,
            model=model.name,
            tokenizer=model.counter.name,
            objective=task.objective,
            answer=task.answer,
            plan=list(task.grid),
            win=task.win,
            menu=list(task.menu),
            tools=list(task.tools),
            players=players,
        )
        try:
            play_turns(episode, game, agent, policy)
        except ServerError as error:
            episode.ending = str(error)
    for name, value in task.measures(episode).items():
        if name in TAKEN or name in setup.options:
            raise KitError(f"The tables already have a column {name!r}. Rename that measure.")
        episode.measures[name] = storable(name, value)
    return episode


def started(task: Task) -> Game:
    game = task.start()
    if Game not in type(game).__mro__:
        raise KitError(f"The task {task.name}'s start() must return a Game, not {game!r:.40}.")
    return game


def observed(game: Game) -> str:
    if not isinstance(getattr(game, "observation", None), str):
        raise KitError("A game's `observation` must be text, from its start and after every act.")
    if not isinstance(game.outcome, str | None) or game.outcome == "error":
        raise KitError("A game's `outcome` must be a word, and not 'error', which is a server's.")
    return game.observation


def messages_in(observation: str) -> list[Message]:
    return observation.messages if isinstance(observation, Line) else []


def yardstick(name: str, task: Task, game: Game | None, counter: TokenCounter) -> Scripted:
    """Return a script to play in the model's place, which shows what luck or reading scores."""

    def script(request: Request) -> str:
        if not (request.intents or request.tools):
            return cannot_summarise(request)
        match name:
            case "oracle" if game:
                return task.oracle(request.user, game)
            case "reader" | "oracle":  # outside a game, an oracle has only the prompt
                return task.reader(request.user)
            case "parrot":
                return task.parrot(request.user)
            case "guesser":
                return task.guesser(request.user, Random(f"guess {request.seed}"))
            case "random" if request.tools:
                return task.guesser(request.user, Random(f"random {request.seed}"))
            case "random":
                return Random(f"random {request.seed}").choice(request.intents)
        return "explore"

    return Scripted(name, script, counter)
