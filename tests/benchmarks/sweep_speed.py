"""One seed of `rot`: the sweep against a `generate` call on the whole of each distinct prompt.

THP_MEM_ALLOC_ENABLE=1 python tests/benchmarks/sweep_speed.py [MODEL]

The kit turns on huge pages by itself. Here torch is imported first, and both sides get them.
"""

import gc
import os
import sys
import tempfile
from dataclasses import replace
from time import perf_counter

import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM

from doomrot_kit.models.calls import read_intent
from doomrot_kit.models.local import LocalModel, cpu_has_bfloat16
from doomrot_kit.models.tokens import RECORDED_MODEL
from doomrot_kit.studies.folder import RunFolder, planned_setups
from doomrot_kit.studies.manifest import make_manifest
from doomrot_kit.studies.recorder import record
from doomrot_kit.tasks import CATALOGUE, PLANS

os.environ["DOOMROT_CACHE"] = "off"
NEAR_TIE = 0.05  # in probability: bfloat16 rounds differently in another batch
TARGET = 10 if cpu_has_bfloat16() else 5
# The baseline gets whichever is faster on this CPU.
DTYPE = torch.bfloat16 if cpu_has_bfloat16() else torch.float32


def matmul_flops():
    """The best of several shapes and tries."""
    best = 0
    for rows in (256, 512, 1024) * 10:
        x, weight = torch.randn(rows, 2048, dtype=DTYPE), torch.randn(8192, 2048, dtype=DTYPE)
        start = perf_counter()
        torch.nn.functional.linear(x, weight)
        best = max(best, 2 * rows * weight.numel() / (perf_counter() - start))
    return best


def main(name=RECORDED_MODEL):
    model, plan = LocalModel(name), replace(PLANS["rot"], seeds=range(1))
    model.shipped = None  # every reply is computed
    manifest = make_manifest(plan, CATALOGUE, model)
    assert model.cache.tokens_computed == 0  # loads the weights, which neither side is timed on
    with tempfile.TemporaryDirectory() as folder:
        start = perf_counter()
        record(manifest, CATALOGUE, model, RunFolder(folder))
        sweep_seconds = perf_counter() - start
    computed = model.cache.tokens_computed
    del model.cache
    gc.collect()
    print(f"sweep: {sweep_seconds:.0f} s, {computed} tokens computed", flush=True)

    network = AutoModelForCausalLM.from_pretrained(name, dtype=DTYPE)
    costs, agreed, clear_differences = {}, {}, []

    def ask(request):
        key, reply = request.key(model.identity), model.known(request)
        if key not in costs:  # a repeat is free on both sides
            costs[key] = generate(request, reply)
        return reply  # the sweep's reply steers, so both sides get the same prompts

    def generate(request, reply):
        start = perf_counter()
        prompt = model.counter.template(request.messages)
        inputs = model.tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
        tokens = network.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False)[0]
        text = model.tokenizer.decode(tokens[inputs.input_ids.shape[1] :], skip_special_tokens=True)
        if menu := request.intents:
            agreed[request] = read_intent(text, menu) == read_intent(reply.text, menu)
            if not agreed[request]:
                print(f"differs: {text!r} against {reply}", flush=True)
                *_, second, first = sorted(reply.probabilities.values())
                if first - second > NEAR_TIE:
                    clear_differences.append(request)
        return perf_counter() - start, len(tokens)

    for setup in tqdm(planned_setups(manifest), "baseline"):
        CATALOGUE.play(setup, model, ask)
    baseline_seconds, tokens_asked = map(sum, zip(*costs.values(), strict=True))

    flops = matmul_flops()
    limit = flops / (2 * network.num_parameters(exclude_embeddings=True))
    speedup = baseline_seconds / sweep_seconds
    print(f"baseline: {baseline_seconds:.0f} s, {len(costs)} calls, {tokens_asked} tokens asked")
    print(f"speed-up: {speedup:.1f} times (target {TARGET})")
    print(f"same intent: {sum(agreed.values())} of {len(agreed)} distinct prompts")
    print(f"{computed / sweep_seconds:.0f} tokens/s; {flops / 1e9:.0f} GFLOP/s allows {limit:.0f}")
    return speedup >= TARGET and not clear_differences


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
