"""Models and policies by name: what `doomrot_kit.play` and the command stand on."""

import os
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from doomrot_kit.context.policies import POLICIES, Policy
from doomrot_kit.episode import ALL_POLICIES, run_episode
from doomrot_kit.errors import KitError, ServerError, require_choice
from doomrot_kit.models.base import Model
from doomrot_kit.models.recorded import Recorded
from doomrot_kit.models.scripted import YARDSTICKS, Scripted
from doomrot_kit.models.tokens import ESTIMATE, NEEDS_LOCAL, RECORDED_MODEL, token_counter
from doomrot_kit.record import Episode
from doomrot_kit.setups import Setup
from doomrot_kit.studies.folder import find, shipped
from doomrot_kit.studies.plans import BUDGETS, TIGHT

WHAT_IS_RECORDED = (
    f"On seeds 0-9 these are: full; evict and compact at budgets {', '.join(map(str, BUDGETS))}; "
    f"pin, summary and notice at {TIGHT}. For the errand and the hub, see the studies maps and "
    f"doors. For anything else use the scripted model 'reader', or go live with --model "
    f"{RECORDED_MODEL} or --model NAME --base-url URL."
)


def play(
    task: str = "door",
    policy: str | Policy = "full",
    budget: int | None = None,
    seed: int = 0,
    model: str | Callable[[str], str] = "recorded",
    base_url: str | None = None,
    *,
    tokenizer: str | None = None,
    rooms: int | None = None,
    told: bool = True,
    short_menu: bool = False,
    temperature: float = 0.0,
    max_tokens: int = 16,
    steps: int | None = None,
    filler: str | None = None,
    world: str | None = None,
    shift: int | None = None,
    sign: str | None = None,
) -> Episode:
    """Play one episode in the engine.

    `policy` is a name or your own `policy(transcript, window)`. `model` is a name, or your own
    function from the prompt's text to a reply.
    """
    if isinstance(policy, str):
        require_choice("policy", policy, ALL_POLICIES)
        policy = ALL_POLICIES[policy]
    name = getattr(policy, "__name__", "custom")
    budget = None if policy is POLICIES["full"] else plain(budget)
    yardstick = model if isinstance(model, str) and model in YARDSTICKS else None
    options = plain(rooms), told, short_menu, temperature, max_tokens, yardstick
    of_the_task = plain(steps), filler, world, plain(shift), sign
    setup = Setup(task, name, budget, plain(seed), *options, *of_the_task)

    episode = run_episode(setup, open_model(model, base_url, tokenizer), policy=policy)
    if episode.outcome == "error":
        raise ServerError(episode.ending)
    for problem in sorted({problem for turn in episode.log for problem in turn.problems}):
        warnings.warn(problem, stacklevel=2)
    return episode


def plain(number: Any) -> Any:
    """A seed taken from a pandas table is a NumPy integer, which JSON and the engine refuse."""
    return int(number) if isinstance(number, Integral) else number


def open_model(
    model: str | Callable[[str], str] = "recorded",
    base_url: str | None = None,
    tokenizer: str | None = None,
) -> Model:
    if callable(model):
        counter = token_counter(tokenizer or RECORDED_MODEL)
        name = getattr(model, "__name__", "custom")
        return Scripted(name, lambda request: as_reply(model(request.user)), counter)
    if model == "recorded" or model in YARDSTICKS:
        if base_url:
            raise KitError("--base-url needs the name of a model on that server. Add --model NAME.")
        if model in YARDSTICKS:
            return Scripted(model, YARDSTICKS[model], token_counter(tokenizer or RECORDED_MODEL))
    elif base_url := base_url or os.environ.get("OPENAI_BASE_URL"):
        from doomrot_kit.models.endpoint import Endpoint

        return Endpoint(model, base_url, token_counter(tokenizer or ESTIMATE))
    if tokenizer:
        raise KitError(f"Model {model!r} brings its own tokenizer. Leave --tokenizer out.")
    return recorded_model() if model == "recorded" else local_model(model)


def as_reply(returned: object) -> str:
    if not isinstance(returned, str):
        raise KitError(f"Your agent must return its reply as a string, not {returned!r:.60}.")
    return returned


@cache
def recorded_model() -> Recorded:
    replies = {key: reply for folder in shipped() for key, reply in folder.replies().items()}
    revision = find("pilot").manifest()["revision"]
    return Recorded(RECORDED_MODEL, revision, token_counter(), replies, WHAT_IS_RECORDED)


@cache
def local_model(name: str) -> Model:
    if not (find_spec("torch") and find_spec("transformers")):
        raise KitError(f"Running {name!r} here, without --base-url, {NEEDS_LOCAL}")
    from doomrot_kit.models.local import LocalModel

    return LocalModel(name)
