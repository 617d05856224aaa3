"""Single prompts that the lessons ask outside any episode."""

from dataclasses import replace

from doomrot_kit.agent import SUMMARISE, decision_request, summary_request
from doomrot_kit.calls import Request
from doomrot_kit.episode import run_episode, task_for
from doomrot_kit.models.base import Model
from doomrot_kit.setups import Setup
from doomrot_kit.world.tasks import TASKS

SUMMARISE_WITH_GOAL = "State the objective, then the progress, in at most 15 words."


def probe_requests(evicting: Setup, model: Model) -> list[Request]:
    requests = []
    for name in TASKS:
        setup = replace(evicting, task=name, yardstick="wanderer")
        task, episode = task_for(setup), run_episode(setup, model)
        # The window on arrival, as eviction left it and with the objective put back.
        lines = episode.log[len(task.level.rooms) - 1].window
        requests += [decision_request(task, setup, p) for p in (lines, [task.objective, *lines])]
        # The opening of the transcript, summarised under two instructions.
        opening = episode.transcript_at(3)
        requests += [summary_request(opening, how) for how in (SUMMARISE, SUMMARISE_WITH_GOAL)]
    return requests
