"""A model whose calls run on any executor. Episodes and records stay in this process."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import cache, partial

from doomrot_kit.api import open_model
from doomrot_kit.calls import Reply, Request
from doomrot_kit.models.base import Answers, Model, ask_on

opened_once = cache(open_model)  # in each worker


def ask_by_name(name: tuple[str | None, ...], request: Request) -> Reply:
    return opened_once(*name).ask(request)


class Elsewhere(Model):
    def __init__(self, here: Model, executor: Executor, *name: str | None) -> None:
        """Workers get the model's name, and read any key from their own environment."""
        self.name, self.revision, self.counter = here.name, here.revision, here.counter
        self.workers, self.executor, self.call = here.workers, executor, partial(ask_by_name, name)

    def ask(self, request: Request) -> Reply:
        return self.executor.submit(self.call, request).result()

    def ask_all(self, requests: Sequence[Request]) -> Answers:
        return ask_on(self.executor, self.call, requests)
