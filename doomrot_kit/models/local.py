"""A Hugging Face model in this process, answering many requests in each forward pass."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from threading import Lock

import torch
from transformers import GenerationConfig

from doomrot_kit.models.base import Model
from doomrot_kit.models.cache import cached_replies, hashes_of, keep
from doomrot_kit.models.calls import Reply, Request, digest
from doomrot_kit.models.prefix_cache import PrefixCache, Tokens
from doomrot_kit.models.recorded import RECORDED_FILES, recorded_model
from doomrot_kit.models.tokens import chat_template, chat_tokenizer, smollm3_template, token_counter
from doomrot_kit.models.weights import load_network, locate

Decoding = Generator[Tokens, torch.Tensor, Reply]

SAMPLE = Request("system", "user").messages  # shows what a chat template does


class LocalModel(Model):
    workers = 40  # the more episodes wait together, the more summaries share each pass

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = chat_tokenizer(name)
        self.counter = token_counter(name)
        self.folder, self.revision = locate(name)
        parts = ("config.json", "model*.safetensors", "tokenizer.json")
        self.files = hashes_of(file for part in parts for file in self.folder.glob(part))
        wrapping = chat_template(self.tokenizer)(SAMPLE)
        self.kept = cached_replies(name, digest([self.files, wrapping]))
        self.is_recorded = self.files == RECORDED_FILES and wrapping == smollm3_template(SAMPLE)
        self.lock = Lock()

    @cached_property
    def cache(self) -> PrefixCache:
        return PrefixCache(load_network(self.folder))

    @cached_property
    def stop_tokens(self) -> set[int]:
        stops = {self.tokenizer.eos_token_id}
        if (self.folder / "generation_config.json").exists():
            listed = GenerationConfig.from_pretrained(self.folder).eos_token_id
            stops.update(listed if isinstance(listed, list) else [listed])
        return stops

    def ask(self, request: Request) -> Reply:
        with self.lock:  # an executor's threads share one cache
            ((_, reply),) = self.ask_all([request])
        return reply

    def known(self, request: Request) -> Reply | None:
        shipped = recorded_model().look_up(request) if self.is_recorded else None
        return shipped or self.kept.get(request)

    def ask_all(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        waiting: dict[Tokens, list[tuple[Request, Decoding]]] = {}
        for request in requests:
            if reply := self.known(request):
                yield request, reply
            else:
                decoding = self._decode(request)
                waiting.setdefault(next(decoding), []).append((request, decoding))
        while waiting:
            this_step, waiting = waiting, {}
            for tokens, logits in self.cache.next_logits(this_step):
                for request, decoding in this_step[tokens]:
                    try:
                        waiting.setdefault(decoding.send(logits), []).append((request, decoding))
                    except StopIteration as finished:
                        keep(self.kept, request, finished.value)
                        yield request, finished.value

    def _decode(self, request: Request) -> Decoding:
        """Yield the tokens so far and be sent the next one's logits, until there is a reply."""
        prompt = self._encode(chat_template(self.tokenizer)(request.messages))
        rng = torch.Generator().manual_seed(request.seed)
        logits = yield prompt

        openings = self._openings(request.intents)
        shares, raw = dict.fromkeys(request.intents, 0.0), logits.softmax(-1)
        for token, spelling in openings.items():
            shares[spelling.strip().lower()] += float(raw[token])
        probabilities = {intent: round(share, 5) for intent, share in shares.items()} or None

        written: Tokens = ()
        finish_reason = "stop"
        while (token := pick(logits, request.temperature, rng)) not in self.stop_tokens:
            if not written and token in openings:  # only one intent starts so: no need to go on
                written, finish_reason = self._encode(openings[token]), "first_token"
                break
            written += (token,)
            if len(written) == request.max_tokens:
                finish_reason = "length"
                break
            logits = yield prompt + written
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        return Reply(text, probabilities, len(prompt), len(written), finish_reason)

    def _openings(self, intents: Sequence[str]) -> dict[int, str]:
        """Return the tokens that start exactly one intent, each with that spelling."""
        found = {
            (self._encode(spelling)[0], intent): spelling
            for intent in intents
            for spelling in (intent, intent.title(), " " + intent, " " + intent.title())
        }
        claims = Counter(token for token, _ in found)
        return {token: spelling for (token, _), spelling in found.items() if claims[token] == 1}

    def _encode(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))


def pick(logits: torch.Tensor, temperature: float, rng: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    return int(torch.multinomial((logits / temperature).softmax(-1), 1, generator=rng))
