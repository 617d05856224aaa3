"""Try things on an episode's prompts without playing it again."""

from dataclasses import replace

from doomrot_kit.agent import SUMMARISE, SUMMARY_TOKENS, Agent, decision_request, summary_request
from doomrot_kit.api import open_model
from doomrot_kit.calls import Reply
from doomrot_kit.context.window import Lines, Window
from doomrot_kit.episode import task_for
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.record import Episode


def window_for(episode: Episode, budget: int | None) -> Window:
    """A window that counts this episode's prompts, and looks up the recorded model's summaries."""
    agent = Agent(
        task_for(episode.setup),
        replace(episode.setup, policy="full", budget=None),
        lambda request: open_model().ask(request),
        token_counter(episode.tokenizer),
    )
    return Window(budget, agent.count, agent.summarise)


def ask(
    episode: Episode, lines: Lines, model: str = "recorded", base_url: str | None = None
) -> Reply:
    """What the model says when these lines are followed by this episode's question."""
    request = decision_request(task_for(episode.setup), episode.setup, lines)
    return open_model(model, base_url).ask(request)


def summarise(
    lines: Lines,
    instruction: str = SUMMARISE,
    model: str = "recorded",
    base_url: str | None = None,
    max_tokens: int = SUMMARY_TOKENS,
) -> str:
    """What the model writes when these lines are followed by an instruction or a question."""
    return open_model(model, base_url).ask(summary_request(lines, instruction, max_tokens)).text


def tokens(text: str) -> list[str]:
    """The pieces that the recorded model reads `text` in."""
    return token_counter().split(text)
