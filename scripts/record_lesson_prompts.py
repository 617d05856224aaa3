"""Record the single prompts that the lessons put to the model, outside any game.

It asks SmolLM3-3B only what the recordings lack, and adds the replies to those of `probes`.
"""

from doomrot_kit import Fact, ask, audit, play, probe, summarise, window_for
from doomrot_kit.core.agent import SUMMARISE
from doomrot_kit.course.cases import CASES
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Reply, Request
from doomrot_kit.models.opening import open_model
from doomrot_kit.models.recorded import Replies, recorded_model
from doomrot_kit.paths import DATA, LESSONS
from doomrot_kit.tasks.rot import BUDGETS, TIGHT

SUMMARISE_WITH_GOAL = "State the objective, then the progress, in at most 15 words."
HOTFIX_FACTS = [
    Fact("ORD-58213", "What is the number of the order to refund?", "58213"),
    Fact("canary-eu-2", "Which target should you deploy to?"),
    Fact("CHG-7731", "Which approval code must you quote?"),
    Fact("Python", "Which language is the billing service written in?"),
    Fact("Do not email the customer", "Should you email the customer, yes or no?", "no"),
    Fact("200 EUR", "What is the most that you may refund?", "200"),
]


class Recording(Model):
    def __init__(self) -> None:
        self.shipped = recorded_model()
        self.name, self.counter = self.shipped.name, self.shipped.counter
        self.store = Replies(self.shipped.identity, DATA / "probes" / "calls.jsonl")
        self.added = 0

    def ask(self, request: Request) -> Reply:
        if reply := self.shipped.look_up(request) or self.store.get(request):
            return reply
        self.store.add(request, reply := open_model(self.name).ask(request))
        self.added += 1
        return reply


def ask_about_a_game(task: str, seed: int, model: Model) -> None:
    episode = play(task, "evict", TIGHT, seed, "wanderer")
    # The window on arrival, as eviction left it and with the objective put back.
    ask(episode, episode.arrival.window, model)
    ask(episode, [episode.objective, *episode.arrival.window], model)
    for instruction in (SUMMARISE, SUMMARISE_WITH_GOAL):
        summarise(episode.transcript_at(3), instruction, model)
    if task == "door":
        # The first summary that the policy `summary` would ask for, at each budget.
        growing = [episode.transcript_at(turn) for turn in range(episode.arrival.turn + 1)]
        for budget in BUDGETS:
            fitting = list(filter(window_for(episode, budget).fits, growing))
            if len(fitting) < len(growing):
                summarise(fitting[-1], model=model)


if __name__ == "__main__":
    recording = Recording()
    for seed in range(10):
        for task in ("keycard", "door"):
            ask_about_a_game(task, seed, recording)
    for fact, scene in CASES.values():
        probe(fact, scene, recording)
    audit(LESSONS / "hotfix.json", 450, HOTFIX_FACTS, recording, policies="evict")
    print(f"{recording.added} replies added")
