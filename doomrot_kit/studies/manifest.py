"""The manifest freezes a study's settings before its first call is recorded."""

import json
import platform
from dataclasses import replace
from importlib.metadata import distributions
from typing import Any

from doomrot_kit.agent import SUMMARISE, SUMMARY_TOKENS
from doomrot_kit.errand_maps import chart
from doomrot_kit.hand_overs import closed_doors
from doomrot_kit.models.base import Model
from doomrot_kit.setups import Setup
from doomrot_kit.studies.folder import FORMAT
from doomrot_kit.studies.plans import Plan
from doomrot_kit.world import hub_game
from doomrot_kit.world.errand import SPARE_TURNS, TALK, make_errand
from doomrot_kit.world.errand_game import RESULTS
from doomrot_kit.world.hub import make_hub
from doomrot_kit.world.signs import ROOMS, SIGN_SEEN, make_signs
from doomrot_kit.world.tasks import DECIDING_TURNS, RULES, TASKS, make_task

LIBRARIES = ("doomrot-kit", "vizdoom", "tokenizers", "transformers", "torch", "openai")
MUST_MATCH = ("study", "model", "revision", "tokenizer", "arms", "prompts", "decoding", "limits")


def make_manifest(study: str, plan: Plan, model: Model, command: str) -> dict[str, Any]:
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
        **RULES_OF.get(plan.arms[0].task, rot_rules)(),
        "planned tests": plan.tests,
        "versions": {"python": platform.python_version()}
        | {name: installed[name] for name in LIBRARIES if name in installed},
        "seeds": list(plan.seeds),
        "arms": [arm.as_arm() for arm in plan.arms],
    }
    return json.loads(json.dumps(manifest))  # as it will read back


def rot_rules() -> dict[str, Any]:
    tasks = [make_task(name, seed=0) for name in TASKS]
    prompts = {
        "system": RULES,
        "objectives on seed 0": [task.objective for task in tasks],
        "question on seed 0": tasks[0].question,
        "summary": SUMMARISE,
    }
    limits = {"deciding turns": DECIDING_TURNS, "summary tokens": SUMMARY_TOKENS}
    return {"prompts": prompts, "limits": limits}


def errand_rules() -> dict[str, Any]:
    task = make_errand(seed=0)
    prompts = {
        "system": RULES,
        "first map on seed 0": str(chart([task.objective])),
        "question on seed 0": task.question,
        "results": RESULTS,
        "fillers": TALK,
    }
    return {"prompts": prompts, "limits": {"spare turns": SPARE_TURNS}}


def hub_rules() -> dict[str, Any]:
    task = make_hub(seed=0)
    prompts = {
        "system": RULES,
        "objective": task.objective,
        "question on seed 0": task.question,
        "results": [*hub_game.RESULTS.values(), hub_game.TIMER_ENDS, hub_game.NEW_SHIFT],
        "records": str(closed_doors([r.format(n) for n, r in hub_game.RESULTS.items()])),
    }
    return {"prompts": prompts, "limits": {"deciding turns": DECIDING_TURNS, "shift": task.shift}}


def signs_rules() -> dict[str, Any]:
    task = make_signs(seed=0)
    prompts = {
        "system": RULES,
        "objective on seed 0": task.objective,
        "question on seed 0": task.question,
        "sign": SIGN_SEEN,
    }
    return {"prompts": prompts, "limits": {"deciding turns": DECIDING_TURNS, "rooms": ROOMS}}


RULES_OF = {"errand": errand_rules, "hub": hub_rules, "signs": signs_rules}


def planned_setups(manifest: dict[str, Any]) -> list[Setup]:
    arms = [Setup(**arm) for arm in manifest["arms"]]
    return [replace(arm, seed=seed) for seed in manifest["seeds"] for arm in arms]
