"""Single prompts that the lessons ask outside any episode."""

from collections.abc import Sequence
from dataclasses import replace

from doomrot_kit.agent import SUMMARISE, Agent, decision_request, summary_request
from doomrot_kit.calls import Request
from doomrot_kit.episode import run_episode, task_for
from doomrot_kit.models.base import Model
from doomrot_kit.setups import Setup
from doomrot_kit.world.tasks import TASKS

SUMMARISE_WITH_GOAL = "State the objective, then the progress, in at most 15 words."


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
