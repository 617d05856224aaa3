"""Any server that speaks OpenAI's chat API."""

import json
import math
import os
import re
import socket
import ssl
from collections.abc import Sequence
from dataclasses import replace
from ipaddress import ip_address
from secrets import token_hex
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import openai
from pydantic import BaseModel, Field

from doomrot_kit.context.errors import OutOfCredit, ServerError
from doomrot_kit.context.formats import parts_of
from doomrot_kit.models.base import Model
from doomrot_kit.models.calls import Reply, Request, with_calls, without_thinking
from doomrot_kit.models.json_data import leaves
from doomrot_kit.models.tokens import TokenCounter, with_switches

RETRIES, RETRIES_ONCE_HEARD = 4, 10  # a wrong address fails soon; a busy server gets a minute
TIMEOUT_SECONDS = 300
NO_QUOTA = "insufficient_quota"
LIMITS = {"max_tokens", "max_completion_tokens"}
PADDING = "These few more words change nothing at all.\n"
FAULT = re.compile("error|abort|filter|safety|refus|recitation|prohibited|block", re.IGNORECASE)


# A server's answer, read with care: any part may be missing, null or of another shape


class Token(BaseModel):
    token: str | None = None
    logprob: float | None = None
    top_logprobs: list["Token"] | None = None


class Logprobs(BaseModel):
    content: list[Token] | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Choice(BaseModel):
    message: dict[str, Any] | None = None
    finish_reason: str | None = None
    logprobs: Logprobs | None = None
    error: Any = None

    @property
    def reply(self) -> dict[str, Any]:
        return (self.message or {}) | {"role": "assistant"}

    @property
    def text(self) -> str:
        return with_calls(self.reply)

    @property
    def fault(self) -> str:
        """The reason that the server broke off, if it did. That is never the model's move."""
        reason = self.finish_reason if FAULT.search(self.finish_reason or "") else None
        found = [reason, self.error, (self.message or {}).get("refusal")]
        return ": ".join(text for _, text in leaves(found) if text)

    @property
    def only_thought(self) -> bool:
        thought = any(part.text for part in parts_of(self.reply)) or self.finish_reason == "length"
        return bool(thought) and not without_thinking(self.text)

    def shares(self, intents: Sequence[str]) -> dict[str, float] | None:
        """Return the probability of each intent that is among the first token's alternatives."""
        first = self.logprobs.content[0] if self.logprobs and self.logprobs.content else Token()
        shares: dict[str, float] = {}
        for option in first.top_logprobs or []:
            started = [i for i in intents if i.startswith((option.token or "").strip().lower())]
            if len(started) == 1 and option.logprob is not None and option.logprob <= 1e-3:
                shares[started[0]] = round(shares.get(started[0], 0) + math.exp(option.logprob), 5)
        return shares or None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    cached_tokens: int = 0

    @classmethod
    def of(cls, body: Any) -> "Completion":
        """Read a response's body, or raise ValueError if it is no completion."""
        completion = cls.model_validate(body)
        parts_of(completion.choices[0].reply)
        counts = leaves([body.get("usage"), body.get("timings")])  # each server has its own name
        cached = [int(n) for key, n in counts if "cache" in key and n.isdecimal()]
        completion.cached_tokens = max(cached, default=0)
        return completion

    @property
    def prompt_tokens(self) -> int | None:
        return (self.usage and self.usage.prompt_tokens) or None


# Asking it


class Refusal(Exception):
    """A status, and a body that says what is wrong."""


class Endpoint(Model):
    def __init__(self, name: str, base_url: str, counter: TokenCounter) -> None:
        self.name = name
        self.counter = counter
        key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key-set"  # local servers take any
        options: dict[str, Any] = {"event_hooks": {"response": [never_retry_quota]}}
        if is_this_machine(urlsplit(base_url).hostname or ""):
            # A proxy would look for it on the proxy's machine. SSL_CERT_FILE must still count.
            options |= {"trust_env": False, "verify": ssl.create_default_context()}
        self.client = openai.OpenAI(
            base_url=base_url,
            api_key=key,
            max_retries=RETRIES,
            timeout=TIMEOUT_SECONDS,
            http_client=openai.DefaultHttpxClient(**options),
        )
        self.changes: dict[str, Any] = {}  # to the options, for this server. None leaves one out
        self.longest_whole = 0  # tokens in the longest prompt that it is known to read uncut

    def ask(self, request: Request) -> Reply:
        completion, changes = self._complete(request, self.changes)
        if completion.choices[0].only_thought and "reasoning_effort" not in changes:
            completion, changes = self._complete(request, changes | {"reasoning_effort": "none"})
        self.changes = self.changes | changes
        choice, usage = completion.choices[0], completion.usage
        if choice.fault:
            raise ServerError(self._failed(f"it ended the reply with {choice.fault}"))
        return Reply(
            text=choice.text,
            probabilities=choice.shares(request.intents),
            prompt_tokens=completion.prompt_tokens,
            reply_tokens=usage.completion_tokens if usage else None,
            finish_reason=choice.finish_reason,
            changes=changes or None,
            only_thought=choice.only_thought,
            cut=self._was_cut(request, completion),
        )

    def _complete(
        self, request: Request, changes: dict[str, Any]
    ) -> tuple[Completion, dict[str, Any]]:
        """Send the request with every option, and give up any that this server refuses."""
        options: dict[str, Any] = dict.fromkeys(sorted(LIMITS), request.max_tokens)
        options |= {"temperature": request.temperature}
        options |= {"seed": request.seed} if request.temperature else {}
        options |= {"logprobs": True, "top_logprobs": 20} if request.intents else {}
        options |= {k: v for k, v in changes.items() if k in options or k == "reasoning_effort"}
        options = {name: value for name, value in options.items() if value is not None}
        try:
            return self._send(request, options), changes
        except Refusal as refusal:
            status, body = refusal.args
            if status in (200, 400, 403, 422) and (change := change_asked_for(body, options)):
                return self._complete(request, changes | change)
            raise self._error(status, body) from None

    def _send(self, request: Request, options: dict[str, Any]) -> Completion:
        messages: Any = with_switches(self.name, request.messages)
        create = self.client.chat.completions.with_raw_response.create
        try:
            response = create(model=self.name, messages=messages, extra_body=options)
            body = json.loads(response.content)
            if isinstance(body, dict) and body.get("error"):
                raise Refusal(200, response.text)
            completion = Completion.of(body)
        except openai.APIStatusError as error:
            raise Refusal(error.status_code, error.response.text) from None
        except openai.APIError:
            advice = "Start it, or check `base_url=URL`."
            raise ServerError(f"No answer from the server at {self._server}. {advice}") from None
        except (ValueError, RecursionError):
            advice = "Does its address end in /v1?"
            raise ServerError(
                f"The server at {self._server} sent no chat completion. {advice}"
            ) from None
        self.client.max_retries = RETRIES_ONCE_HEARD
        return completion

    def _was_cut(self, request: Request, completion: Completion) -> bool:
        """Say whether the server dropped a part of the prompt.

        A low count may also mean a cached prefix, or a thrifty tokenizer. So we test. A new first
        word defeats the cache. Then padding the oldest message raises the count, unless the server
        cuts the prompt to a length, or drops old messages as Ollama does.
        """
        sent, counted = self.counter.count(request.messages), completion.prompt_tokens
        if counted is None or sent <= self.longest_whole:
            return False
        if completion.cached_tokens > counted:  # then the count is only of what was new
            counted += completion.cached_tokens
        has_old_messages = len(request.messages) > 2  # one of those may be a few tokens only
        if not (counted < sent if has_old_messages else self.counter.is_short(sent, counted)):
            return False
        counts = []
        for padding in ("", PADDING):
            probe = replace(padded(request, padding), system=f"{token_hex(2)} {request.system}")
            answer, _ = self._complete(probe, self.changes)
            counts.append(answer.prompt_tokens or 0)
        if counts[1] > counts[0] + 3:  # the two new words may differ by so many tokens
            self.longest_whole = sent
        return sent > self.longest_whole

    @property
    def _server(self) -> str:
        """Its address, and any proxy on the way, since a failure may be the proxy's."""
        url = self.client.base_url
        address = f"{url.host}:{url.port}" if url.port else url.host
        schemes = [scheme for scheme in (url.scheme, "all") if scheme in getproxies()]
        if not schemes or is_this_machine(url.host) or proxy_bypass(address):
            return repr(address)
        return f"{address!r} (through the proxy in {schemes[0].upper()}_PROXY)"

    def _error(self, status: int, body: str) -> ServerError:
        if status == 402 or NO_QUOTA in body:
            return OutOfCredit(f"{self._failed(body)} The key has no quota or credit left.")
        if status == 401:
            return ServerError(f"The server at {self._server} refused the key. Set OPENAI_API_KEY.")
        advice = "Check OPENAI_API_KEY." if status == 403 else "Check `model=NAME, base_url=URL`."
        if "max_tokens" in body:
            advice = "Try another `max_tokens=N`."
        return ServerError(f"{self._failed(f'{status} {body}')} {advice}")

    def _failed(self, why: str) -> str:
        said = " ".join(why.replace(self.client.api_key, "[key]").split())[:240]
        return f"The server at {self._server} failed ({said.encode(errors='replace').decode()})."


def is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return (
            host.rstrip(".").split(".")[-1] == "localhost" or host == socket.gethostname().lower()
        )
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def padded(request: Request, padding: str) -> Request:
    """Return the request with more text at the start of its oldest message."""
    if not request.chat:
        return replace(request, user=padding + request.user)
    oldest, *others = json.loads(request.chat)
    longer = oldest | {"content": padding + (oldest.get("content") or "")}
    return replace(request, chat=json.dumps([longer, *others]))


def change_asked_for(body: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the change that an error asks for, to the option that it blames or names first."""
    words = [*re.findall(r'"param": ?"(\w+)"', body), *re.findall(r"\w+", body.lower())]
    spare = options.keys() - LIMITS if len(options.keys() & LIMITS) == 1 else options.keys()
    match next((word for word in words if word in spare), None):
        case None:
            return {}
        case "top_logprobs" if options["top_logprobs"] > 5:
            return {"top_logprobs": 5}
        case "logprobs" | "top_logprobs":
            return {"logprobs": None, "top_logprobs": None}
        case option:
            return {option: None}


def never_retry_quota(response: Any) -> None:
    """Stop the retries on a spent quota, which has the same status as a busy server."""
    if response.status_code == 429 and NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"
