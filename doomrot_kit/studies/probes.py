"""Single prompts that the lessons ask outside any episode."""

from collections.abc import Sequence
from dataclasses import replace

from doomrot_kit.agent import SUMMARISE, Agent, decision_request, summary_request
from doomrot_kit.calls import Request
from doomrot_kit.context.window import Window
from doomrot_kit.episode import run_episode, task_for
from doomrot_kit.errand_maps import map_only
from doomrot_kit.models.base import Model
from doomrot_kit.models.scripted import Scripted
from doomrot_kit.setups import Setup
from doomrot_kit.world.errand import LONG, make_errand
from doomrot_kit.world.hub import FIRST_SHIFT
from doomrot_kit.world.tasks import TASKS

SUMMARISE_WITH_GOAL = "State the objective, then the progress, in at most 15 words."
WHAT_IS_RULED_OUT = "Which switches are ruled out right now? Name only their colours."
WRITE_A_MAP = "Write a short note for your replacement: goal, done, still to do, ruled out."
HAND_OVER = "Your shift is over. Write a short note for the next shift."
HAND_OVER_IN_PARTS = (
    "Your shift is over. For each door you tried, write one short line for the next shift: "
    "what you did, what you found, and when to try it again."
)
NOTE_TOKENS = 96
NOTE_SEEDS = range(3)


def probe_requests(evicting: Setup, budgets: Sequence[int], model: Model) -> list[Request]:
    requests = []
    for name in TASKS:
        setup = replace(evicting, task=name, yardstick="wanderer")
        task, episode = task_for(setup), run_episode(setup, model)
        arrival = len(task.level.rooms)
        # The window on arrival, as eviction left it and with the objective put back.
        lines = episode.log[arrival - 1].window
        requests += [decision_request(task, setup, p) for p in (lines, [task.objective, *lines])]
        # The opening of the transcript, summarised under two instructions.
        opening = episode.transcript_at(3)
        requests += [summary_request(opening, how) for how in (SUMMARISE, SUMMARISE_WITH_GOAL)]
        # The first summary that the policy `summary` would ask for, at each budget.
        count = Agent(task, setup, model.ask, model.counter).count
        growing = [episode.transcript_at(turn) for turn in range(arrival + 1)]
        for budget in budgets if task.answer else []:
            if count(growing[-1]) > budget:
                requests.append(summary_request([g for g in growing if count(g) <= budget][-1]))
    return requests


def fumbled_errand(seed: int, model: Model) -> list[str]:
    """A transcript of the long errand: a wrong start, three switches on, then two wrong pulls."""
    task = make_errand(seed, LONG)
    order = task.order
    pulls = [colour for colour in order[:3] for _ in range(1 + task.level.switches[colour].jams)]
    moves = [order[1], *pulls, order[5], order[4]]
    replies = iter(moves)
    fumbler = Scripted("fumbler", lambda request: next(replies, "explore"), model.counter)
    episode = run_episode(Setup("errand", seed=seed, steps=LONG), fumbler)
    return episode.transcript_at(len(moves) + 1)


def errand_probes(seed: int, model: Model) -> list[Request]:
    transcript = fumbled_errand(seed, model)
    views = transcript, map_only(transcript, Window(None, len))
    requests = [summary_request(lines, WHAT_IS_RULED_OUT) for lines in views]
    return requests + [summary_request(transcript, WRITE_A_MAP, NOTE_TOKENS)] * (seed in NOTE_SEEDS)


def hub_probes(seed: int, model: Model) -> list[Request]:
    if seed not in NOTE_SEEDS:
        return []
    episode = run_episode(Setup("hub", seed=seed, yardstick="oracle"), model)
    shift = episode.transcript_at(FIRST_SHIFT + 1)
    return [summary_request(shift, how, NOTE_TOKENS) for how in (HAND_OVER, HAND_OVER_IN_PARTS)]
