"""A user's own task, policy, model function and plan have every right that ours have."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import count

import pytest

from doomrot_kit import (
    Arm,
    Contrast,
    Game,
    Gate,
    KitError,
    Plan,
    Task,
    load,
    play,
    stats,
    sweep,
    verify,
)
from doomrot_kit.context import last_n


def test_the_example_is_swept_verified_and_tested_from_another_folder(example, tmp_path):
    shutil.copy(example.file, tmp_path)
    said = [
        subprocess.check_output(
            [sys.executable, "-m", "doomrot_kit", *words], cwd=tmp_path, text=True
        )
        for _, *words in map(str.split, example.__doc__.splitlines()[2:])
    ]
    assert "keep_updates minus pin" in said[1] and "all 100 episodes replay" in said[2]
    headline = stats.Report.of(tmp_path / "runs/courier").paired.query("headline").iloc[0]
    assert (headline.value, headline.seeds) == (1, 20) and headline.p < 0.001


def test_the_example_uses_public_names_only(example):
    imports = [line for line in example.file.read_text().splitlines() if "import " in line]
    assert [line.split()[1] for line in imports] == ["random", "doomrot_kit"]


def test_the_example_plays_its_gate_on_a_server_and_asks_only_what_counts(
    example, server, tmp_path
):
    server.answer = lambda body: server.says("red")
    with pytest.warns(
        UserWarning, match="fails the competence gate, on 4 of its 20 seeds: courier"
    ):
        sweep(example.file, tmp_path, "mock", server.url, seeds=4)
    runs = load(tmp_path).episodes.query("model == 'mock'")
    assert list(runs.won) == list(runs.answer == "red")
    assert all("You reach the lockers" in str(body) for body in server.requests)
    assert verify(tmp_path, example.plan) == verify(tmp_path / "gate", example.plan) == []


def test_it_needs_no_engine(example, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    sweep(example.plan, tmp_path, "oracle", seeds=1)
    assert verify(tmp_path, example.plan) == [] and load(tmp_path).episodes.won[:4].all()


def test_opening_a_run_folder_runs_no_code(doomrot, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.py").write_text(example.file.read_text() + "open('ran', 'w').close()")
    assert doomrot("sweep", "plan.py", "--out", ".", "--model", "reader", "--seeds", 2)[0] == 0
    (tmp_path / "ran").unlink()
    assert len(load(".").records) == 10 and "minus pin" in doomrot("stats", ".")[1]
    status, _, error = doomrot("verify", ".")
    assert status == 1 and "--plan FILE.py" in error and not (tmp_path / "ran").exists()


def test_a_changed_policy_fails_to_verify_and_cannot_continue_the_run(example, tmp_path):
    def keep_updates(transcript, window):
        return transcript[-1:]

    sweep(example.plan, tmp_path, "reader", seeds=1)
    mine = Arm(example.Courier, keep_updates, example.BUDGET)
    edited = replace(
        example.plan,
        arms=[mine, *example.plan.arms[1:]],
        contrasts=[
            replace(c, first=mine) if c.first == example.mine else c for c in example.plan.contrasts
        ],
    )
    assert "differs in window" in verify(tmp_path, edited)[0]
    with pytest.raises(KitError, match="has changed since"):
        sweep(edited, tmp_path, "reader", seeds=2)
    assert len(load(tmp_path).records) == 5 and verify(tmp_path, example.plan) == []


def test_model_functions_are_recorded_once_and_verify_with_no_code(tmp_path):
    asked = []

    def northerner(prompt):
        asked.append(prompt)
        return "north"

    def southerner(prompt):
        return "south"

    north, south = Arm("door", rooms=0, model=northerner), Arm("door", rooms=0)
    plan = Plan([north, south], [0, 2, 4], [Contrast(north, south)])
    for _ in range(2):
        sweep(plan, tmp_path, southerner)
    assert verify(tmp_path) == [] and len(asked) == len(set(asked)) > 0
    assert set(load(tmp_path).episodes.model) == {"scripted:northerner", "scripted:southerner"}
    assert list(stats.Report.of(tmp_path).paired.value) == [1]

    def southerner(prompt):  # noqa: F811
        return "north"

    with pytest.raises(KitError, match="other settings"):
        sweep(plan, tmp_path, southerner)


def test_options_budgets_and_partial_policies_are_told_apart(example, tmp_path):
    near, far = (Arm(example.Courier, "evict", 100, stops=stops) for stops in (1, 8))
    wide = Arm(example.Courier, "evict", 200)
    few, many = (Arm(example.Courier, partial(last_n, n=n), 200) for n in (2, 10))
    many_again = Arm(example.Courier, partial(last_n, n=10), 200)
    contrasts = [Contrast(near, far), Contrast(wide, far), Contrast(few, many_again)]
    sweep(Plan([near, far, wide, few, many], range(3), contrasts), tmp_path, "reader")
    report = stats.Report.of(tmp_path)
    assert dict(zip(report.paired.comparison, report.paired.value, strict=True)) == {
        "evict, 100 tokens: 1 stops minus standard": 1,
        "evict: 200 minus 100 tokens": 1,
        "200 tokens: last_n(n=2) minus last_n(n=10)": -1,
    }
    assert list(load(tmp_path).episodes.stops[:2]) == [1, 8] and "evict · 200" in str(report)
    assert "gap" not in str(report)


def test_a_tasks_own_measure_is_stored_and_tested_without_its_code(example, tmp_path):
    class Counted(example.Courier):
        def measures(self, episode):
            return {"followed": len(episode.arrival.window)}

    short, long = Arm(Counted, stops=1), Arm(Counted, stops=4)
    sweep(Plan([short, long], range(2), [Contrast(long, short, "followed")]), tmp_path, "reader")
    assert list(stats.Report.of(tmp_path).paired.value) == [3]


def test_an_arm_may_stop_after_the_first_seeds(example, tmp_path):
    plan = Plan([example.ceiling, Arm(example.Courier, model="random", first_seeds=2)], [7, 3, 5])
    sweep(plan, tmp_path, "reader")
    assert list(load(tmp_path).episodes.seed) == [7, 7, 3, 3, 5] and verify(tmp_path, plan) == []


class Endless(Task, Game):
    name, win = "endless", "won"
    objective, menu, observation = "Wait.", ["wait"], "."

    def __init__(self, seed):
        pass

    def start(self):
        return self

    def act(self, intent):
        pass

    def goal(self):
        return "wait"


def variant(base, **changes):
    return type("Variant", (base,), changes)


LUCK = count()
DOOR, PIN = Arm("door", rooms=0), Arm("door", "pin", 144, rooms=0)
SLIPS = {
    "made with Arm": lambda courier: Plan(["door"]),
    "list or a range": lambda courier: Plan([DOOR], 20),
    "each seed once": lambda courier: Plan([DOOR], [1, 1]),
    "from 1 to 100,000": lambda courier: Plan([DOOR], range(10**9)),
    "is a Gate": lambda courier: Plan([DOOR], gate="pilot"),
    "shipped study": lambda courier: Plan([DOOR], name="rot"),
    "arm that the plan does not": lambda courier: Plan([DOOR], [0], [Contrast(PIN, DOOR)]),
    "two different arms": lambda courier: Plan([DOOR], [0], [Contrast(DOOR, DOOR)]),
    "Unknown measure 'wins'": lambda courier: Plan([DOOR, PIN], [0], [Contrast(PIN, DOOR, "wins")]),
    "Unknown family": lambda courier: Plan([DOOR, PIN], [0], [Contrast(PIN, DOOR, family="mine")]),
    "needs a budget": lambda courier: Plan([Arm(courier, "evict")]),
    "Raise the budget": lambda courier: Plan([Arm(courier, "evict", 10)]),
    "Unknown script": lambda courier: Plan([Arm(courier, model="gpt")]),
    "options are: stops": lambda courier: Plan([Arm(courier, stop=3)]),
    "stops must be text, a number": lambda courier: Plan([Arm(courier, stops=[3])]),
    "not called": lambda courier: Plan([Arm(courier(0))]),
    "needs a `win`": lambda courier: Plan([Arm(variant(courier, win=None))]),
    "tasks are called 'door'": lambda courier: Plan([Arm(variant(courier, name="door"))]),
    "policies are called '<lambda>'": lambda courier: Plan(
        [Arm(courier, lambda lines, window: lines), Arm(courier, lambda lines, window: lines[1:])]
    ),
    "one lower-case word": lambda courier: Plan([Arm(variant(Endless, menu=["Go left"]))]),
    "must take a seed": lambda courier: Plan([Arm(variant(Endless, __init__=lambda self: None))]),
    "must define start": lambda courier: Plan([Arm(variant(Endless, start=Task.start))]),
    "must return a Game": lambda courier: Plan([Arm(variant(Endless, start=lambda self: None))]),
    "`observation`": lambda courier: Plan([Arm(variant(Endless, observation=None))]),
    "already have a column 'won'": lambda courier: Plan(
        [Arm(variant(courier, measures=lambda self, episode: {"won": 1}))]
    ),
    "not 'error'": lambda courier: Plan([Arm(variant(Endless, outcome="error"))]),
    "played twice gave two games": lambda courier: Plan(
        [Arm(variant(courier, start=lambda self: courier(next(LUCK)).start()))]
    ),
    "past 999 turns": lambda courier: Plan([Arm(Endless, lambda lines, window: lines[-1:])]),
    "from 0 to 1": lambda courier: Plan([DOOR], gate=Gate([DOOR], mark=85)),
}


@pytest.mark.parametrize("advice", SLIPS)
def test_a_slip_gets_advice_before_anything_is_written(example, tmp_path, advice):
    with pytest.raises(KitError, match=advice):
        sweep(SLIPS[advice](example.Courier), tmp_path / "run", "reader")
    assert not (tmp_path / "run").exists()


def test_a_task_that_its_own_oracle_cannot_win_is_warned_of(example, tmp_path):
    with pytest.warns(UserWarning, match="only 'deliverd' counts as a win"):
        sweep(Plan([Arm(variant(example.Courier, win="deliverd"))], [0]), tmp_path, "reader")


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ("plan = ", "study = ", "defines no plan"),
        ("def goal(self) -> str:", "def goal(self)", "line {}: SyntaxError"),
        ("return self.locker", "return self.lockers", "line {}: AttributeError"),
        ("def goal(", "def aim(", "goal"),
    ],
)
def test_a_fault_in_a_plan_file_is_one_line(doomrot, example, tmp_path, right, wrong, advice):
    source = example.file.read_text()
    (file := tmp_path / "my plan.py").write_text(source.replace(right, wrong))
    line = source.partition(right)[0].count("\n") + 1
    status, _, error = doomrot("sweep", file, "--out", tmp_path / "run", "--model", "reader")
    assert status == 1 and error.count("\n") == 1 and advice.format(line) in error


def test_a_manifest_holds_no_path_of_the_machine(example, tmp_path):
    sweep(example.file, tmp_path / "run", "reader", seeds=1)
    command = json.loads((tmp_path / "run" / "manifest.json").read_text())["command"]
    assert command == "doomrot sweep own_study.py --out run --model reader --seeds 1"


def test_play_takes_a_task_and_its_options_and_the_recording_says_it_has_none(example):
    assert len(play(example.Courier, model="reader", stops=2).log) == 4
    with pytest.raises(KitError, match="has not played the task courier"):
        play(example.Courier)


@pytest.mark.parametrize("name", ["n", "wins", "rate", "low", "high", "label"])
def test_an_option_may_have_the_name_of_a_reports_column(example, tmp_path, name):
    names = {"Courier": example.Courier}
    exec(f"def start(self, seed, {name}=1): Courier.__init__(self, seed, {name})", names)
    task = variant(example.Courier, __init__=names["start"])
    near, far = (Arm(task, "evict", 100, **{name: stops}) for stops in (1, 8))
    sweep(Plan([near, far], range(2), [Contrast(near, far)]), tmp_path, "reader")
    report = stats.Report.of(tmp_path)
    assert list(report.cells.wins) == [2, 0] and f"8 {name}" in str(report)
    assert list(stats.win_rates(load(tmp_path).episodes, [name]).wins) == [2, 0]
