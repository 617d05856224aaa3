"""All that a learner waits for, against its target. It exits with 1 if one is missed.

python tests/benchmarks/waiting_times.py
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter, sleep

import pandas as pd
import psutil

from doomrot_kit import load, play, show, stats
from doomrot_kit.context import evict
from doomrot_kit.paths import LESSONS


def seconds(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def run(*words):
    """Seconds, and the peak memory in GB of the command with all that it starts."""
    start, peak = perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", *words], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        sleep(0.1)
    assert process.returncode == 0, words
    return perf_counter() - start, peak / 1e9


def first_play():
    """From Python's start to the end of its first game, on a warm disk."""
    command = [sys.executable, "-c", "from doomrot_kit import play; play()"]
    return min(seconds(partial(subprocess.check_call, command)) for _ in range(3))


def slowest_move(live, name):
    control = live.controls[name]
    values = getattr(control, "options", None) or range(control.min, control.max, 7)
    return max(seconds(partial(setattr, control, "value", value)) for value in values[::-1])


def measurements(folder):
    rot, episode = load("rot"), play("door", "evict", 144)
    replays = [partial(play, "door", "compact", 144, seed) for seed in range(10)]
    yield "slowest replay of ten, s", max(map(seconds, replays)), 0.5
    sliders = {
        "budget slider": (show.budget_slider(episode, evict), "budget"),
        "policy slider": (show.policy_slider(episode), "budget"),
        "errand slider": (show.errand_slider(), "steps"),
        "shift slider": (show.shift_slider(load("doors")), "shift"),
        "sign slider": (show.sign_slider(load("signs")), "seed"),
        "audit slider": (show.audit_slider(LESSONS / "hotfix.json", 450), "budget"),
        "power slider": (show.power_slider(""), "keycard"),
    }
    for name, slider in sliders.items():
        yield f"{name}, slowest move, ms", 1000 * slowest_move(*slider), 150

    yield "the first play of a process, s", first_play(), 1
    yield "doomrot verify rot, s", run("doomrot_kit", "verify", "rot")[0], 60
    yield "doomrot stats, s", run("doomrot_kit", "stats")[0], 5
    costs = []
    for copies in (1, 1, 10, 100):  # the first only warms up
        table = pd.concat(
            rot.episodes.assign(seed=rot.episodes.seed + 10 * i) for i in range(copies)
        )
        costs.append(seconds(partial(stats.Report, table)))
    yield "stats, 2,000 episodes over 200", costs[2] / costs[1], 10
    yield "stats, 20,000 episodes over 2,000", costs[3] / costs[2], 10

    shutil.copy(LESSONS / "hotfix.json", folder)
    for lesson in sorted(LESSONS.glob("*.ipynb")):
        took, memory = run("jupyter", "execute", shutil.copy(lesson, folder))
        yield f"{lesson.stem}, s", took, 30
        yield f"{lesson.stem}, GB", memory, 1


if __name__ == "__main__":
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for name, value, target in measurements(folder):
            missed |= value > target
            print(f"{name:40}{value:8.2f}   target {target}", "MISSED" if value > target else "")
    sys.exit(missed)
