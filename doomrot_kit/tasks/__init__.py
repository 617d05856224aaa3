"""The course's tasks, policies and plans. What is listed here works by name everywhere."""

from dataclasses import replace

from doomrot_kit.core.task import Task
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.tasks import (
    door,
    errand,
    errand_maps,
    exchange,
    hand_overs,
    hub,
    keycard,
    own_notes,
    patrol,
    rot,
    scene_studies,
    signs,
)

TASKS: list[type[Task]] = [
    door.Door, keycard.Keycard, signs.Signs, errand.Errand, hub.Hub, patrol.Patrol,
    exchange.Exchange, own_notes.NotedErrand, own_notes.NotedHub,
    scene_studies.Reopening, scene_studies.SecondLook,
    scene_studies.Guessing, scene_studies.Distance,
]  # fmt: skip
CATALOGUE = Catalogue.of(TASKS, errand_maps.MAP_POLICIES | hand_overs.HAND_OVERS)

OF_SCENES = [scene_studies.REOPENING, scene_studies.GUESSING, scene_studies.DISTANCE]
EVERY_PLAN = [
    rot.PILOT, rot.ROT, rot.CONTROLS, rot.REPLICATION, rot.PROBES, rot.CONFIRMATION,
    rot.EVERY_BUDGET, signs.PILOT, signs.STUDY, signs.STUDY_8B, patrol.PATROL, patrol.LOOKOUT,
    errand_maps.PILOT, errand_maps.STUDY, errand_maps.BURIED, own_notes.OWN_NOTES,
    hand_overs.PILOT, hand_overs.STUDY, hand_overs.STUDY_8B, exchange.EXCHANGE,
    *OF_SCENES, *(replace(plan, name=f"{plan.name}_8b") for plan in OF_SCENES),
]  # fmt: skip
PLANS = {plan.name: plan for plan in EVERY_PLAN}

# Options that every study's table has a column for, each with its type
STANDING_COLUMNS = {"steps": int, "filler": str, "world": str, "sign": str}
# Functions that add a contrast's measure to a table of episodes
DERIVED = [signs.sign_measures]
# A policy's words and colour, in every figure
POLICY_STYLES = {
    "map_only": ("Map", "sky"),
    "both": ("Map and transcript", "sky"),
    "trusting_map": ("Map with no checks", "amber"),
    "restart": ("Restart", "red"),
    "restart_with_map": ("Restart with a map", "sky"),
    "own_map": ("The model's own map", "pink"),
    "traces": ("Raw logs", "ink"),
    "successes": ("No note", "red"),
    "permanent": ("Bare facts", "amber"),
    "records": ("Records", "blue"),
    "records_watched": ("Records and a watcher", "sky"),
    "own_records": ("The model's own records", "pink"),
    "guided": ("Guided summary", "sky"),
    "pointer": ("Pointer", "amber"),
    "lookout_line": ("Sub-agent", "pink"),
}
