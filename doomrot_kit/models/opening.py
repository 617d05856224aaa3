"""From what a user names to a `Model`, here or on an executor's workers."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from doomrot_kit.context.errors import KitError, did_you_mean
from doomrot_kit.models.base import Answers, Model, ask_on
from doomrot_kit.models.calls import Reply, Request
from doomrot_kit.models.recorded import recorded_model
from doomrot_kit.models.scripted import (
    YARDSTICKS,
    ModelFunction,
    Scripted,
    cannot_summarise,
    from_function,
)
from doomrot_kit.models.tokens import ESTIMATE, NEEDS_LOCAL, RECORDED_MODEL, token_counter

Player = str | ModelFunction | Model  # a name, a function from prompt to reply, or an open model


def open_model(model: Player, base_url: str | None = None, tokenizer: str | None = None) -> Model:
    if isinstance(model, Model):
        return model
    if callable(model):
        if base_url:
            raise KitError("A function calls its own server. Leave out `base_url=URL`.")
        return from_function(model, token_counter(tokenizer or RECORDED_MODEL))
    if not isinstance(model, str):
        raise KitError(f"A model is a name, or a function from prompt to reply, not {model!r:.40}.")
    if model == "recorded" or model in YARDSTICKS:
        if base_url:
            raise KitError("`base_url=URL` needs a model on that server. Add `model=NAME`.")
        if model in YARDSTICKS:  # its choices depend on the task, so the loop supplies those
            return Scripted(model, cannot_summarise, token_counter(tokenizer or RECORDED_MODEL))
    elif base_url := base_url or os.environ.get("OPENAI_BASE_URL"):
        from doomrot_kit.models.endpoint import Endpoint

        return Endpoint(model, base_url, token_counter(tokenizer or ESTIMATE))
    if tokenizer:
        raise KitError(f"Model {model!r} brings its own tokenizer. Leave out `tokenizer=NAME`.")
    return recorded_model() if model == "recorded" else local_model(model)


@cache
def local_model(name: str) -> Model:
    if "/" not in name and not Path(name).is_dir():
        scripts = ["recorded", *YARDSTICKS]
        raise KitError(
            f"Unknown model {name!r}.{did_you_mean(name, scripts)} Use {', '.join(scripts)}, a "
            "Hugging Face id such as owner/name, or for a server add `base_url=URL`."
        )
    if not (find_spec("torch") and find_spec("transformers")):
        raise KitError(f"Running {name!r} here, without `base_url=URL`, {NEEDS_LOCAL}")
    # On Linux, huge pages make a pass quicker. torch reads this setting as it is imported.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    from doomrot_kit.models.local import LocalModel

    return LocalModel(name)


opened_once = cache(open_model)  # in each worker


def ask_by_name(name: tuple, request: Request) -> Reply:
    return opened_once(*name).ask(request)


class OnExecutor(Model):
    """A model whose calls run on any executor. Episodes and records stay in this process."""

    def __init__(self, here: Model, executor: Executor, *name: object) -> None:
        """Keep only the model's name for the workers, which read any key for themselves."""
        self.name, self.revision, self.counter = here.name, here.revision, here.counter
        self.files = here.files
        self.workers, self.executor, self.call = here.workers, executor, partial(ask_by_name, name)

    def ask(self, request: Request) -> Reply:
        return self.executor.submit(self.call, request).result()

    def ask_all(self, requests: Sequence[Request]) -> Answers:
        return ask_on(self.executor, self.call, requests)
