"""The hub's records, under the name that the lessons import."""

from doomrot_kit.tasks.hand_overs import closed_doors as closed_doors
