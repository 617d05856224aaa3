"""The manifest freezes a study's settings before its first call is recorded."""

import json
import platform
from dataclasses import asdict, replace
from importlib.metadata import distributions
from typing import Any

from doomrot_kit.agent import SUMMARISE, SUMMARY_TOKENS
from doomrot_kit.models.base import Model
from doomrot_kit.setups import Setup
from doomrot_kit.studies.folder import FORMAT
from doomrot_kit.studies.plans import Plan
from doomrot_kit.world.tasks import DECIDING_TURNS, RULES, TASKS, make_task

LIBRARIES = ("doomrot-kit", "vizdoom", "tokenizers", "transformers", "torch", "openai")
MUST_MATCH = ("study", "model", "revision", "tokenizer", "arms", "prompts", "decoding", "limits")


def make_manifest(study: str, plan: Plan, model: Model, command: str) -> dict[str, Any]:
    tasks = [make_task(name, seed=0) for name in TASKS]
    installed = {package.name.replace("_", "-"): package.version for package in distributions()}
    manifest = {
        "format": FORMAT,
        "study": study,
        "purpose": plan.purpose,
        "model": model.name,
        "revision": model.revision,
        "tokenizer": model.counter.name,
        "command": command,
        "decoding": "Over the whole vocabulary, at each arm's temperature; 0 is greedy. "
        "Summaries are always greedy.",
        "prompts": {
            "system": RULES,
            "objectives on seed 0": [task.objective for task in tasks],
            "question on seed 0": tasks[0].question,
            "summary": SUMMARISE,
        },
        "limits": {"deciding turns": DECIDING_TURNS, "summary tokens": SUMMARY_TOKENS},
        "planned tests": plan.tests,
        "versions": {"python": platform.python_version()}
        | {name: installed[name] for name in LIBRARIES if name in installed},
        "seeds": list(plan.seeds),
        "arms": [{k: v for k, v in asdict(arm).items() if k != "seed"} for arm in plan.arms],
    }
    return json.loads(json.dumps(manifest))  # as it will read back


def planned_setups(manifest: dict[str, Any]) -> list[Setup]:
    arms = [Setup(**arm) for arm in manifest["arms"]]
    return [replace(arm, seed=seed) for seed in manifest["seeds"] for arm in arms]
