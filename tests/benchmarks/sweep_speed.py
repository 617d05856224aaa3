"""One seed of `rot`: the sweep against one `generate` call on the whole prompt for each request.

python tests/benchmarks/sweep_speed.py [MODEL]
"""

import gc
import sys
import tempfile
from dataclasses import replace
from time import perf_counter

import torch
from transformers import AutoModelForCausalLM

from doomrot_kit.episode import run_episode
from doomrot_kit.models.local import LocalModel
from doomrot_kit.models.replies import read_intent
from doomrot_kit.models.tokens import RECORDED_MODEL
from doomrot_kit.studies.folder import RunFolder
from doomrot_kit.studies.manifest import make_manifest, planned_setups
from doomrot_kit.studies.plans import STUDIES
from doomrot_kit.studies.sweep import sweep


def matmul_flops():
    """The best of several shapes and tries, in bf16."""
    best = 0
    for rows in (256, 512, 1024) * 10:
        x, weight = torch.randn(rows, 2048).bfloat16(), torch.randn(8192, 2048).bfloat16()
        start = perf_counter()
        torch.nn.functional.linear(x, weight)
        best = max(best, 2 * rows * weight.numel() / (perf_counter() - start))
    return best


def main(name=RECORDED_MODEL):
    model, plan = LocalModel(name), replace(STUDIES["rot"], seeds=range(1))
    manifest = make_manifest("rot", plan, model, "benchmark")
    assert model.cache.tokens_computed == 0  # loads the weights, which neither side is timed on
    with tempfile.TemporaryDirectory() as folder:
        start = perf_counter()
        sweep(plan, manifest, model, RunFolder(folder))
        sweep_seconds = perf_counter() - start
    computed = model.cache.tokens_computed
    del model.cache
    gc.collect()
    print(f"sweep: {sweep_seconds:.0f} s, {computed} tokens computed", flush=True)

    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    asked, agreed = [], {}

    def generate(request):
        prompt = model.counter.template(request.messages)
        inputs = model.tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
        tokens = network.generate(**inputs, max_new_tokens=request.max_tokens, do_sample=False)[0]
        text = model.tokenizer.decode(tokens[inputs.input_ids.shape[1] :], skip_special_tokens=True)
        asked.append(len(tokens))
        # The sweep's reply steers the episode, so that both sides get the same prompts.
        reply = model.replies[request.key(model.identity)]
        if menu := request.intents:
            agreed[request] = read_intent(text, menu) == read_intent(reply.text, menu)
            if not agreed[request]:
                print(f"differs: {text!r} against {reply}", flush=True)
        return reply

    start = perf_counter()
    for setup in planned_setups(manifest):
        run_episode(setup, model, generate)
    baseline_seconds = perf_counter() - start

    flops = matmul_flops()
    limit = flops / (2 * network.num_parameters(exclude_embeddings=True))
    speedup, agreement = baseline_seconds / sweep_seconds, sum(agreed.values()) / len(agreed)
    print(f"baseline: {baseline_seconds:.0f} s, {len(asked)} calls, {sum(asked)} tokens asked")
    print(f"speed-up: {speedup:.1f} times (target 5)")
    print(f"same intent: {sum(agreed.values())} of {len(agreed)} distinct prompts (target 98%)")
    print(f"{computed / sweep_seconds:.0f} tokens/s; {flops / 1e9:.0f} GFLOP/s allows {limit:.0f}")
    return speedup >= 5 and agreement >= 0.98


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
