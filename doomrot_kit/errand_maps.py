"""The errand's map, under the name that the lessons import."""

from doomrot_kit.tasks.errand_maps import chart as chart
