"""What the import rules cannot say. `lint-imports` holds the layers themselves."""

import ast
import re
import shutil
import subprocess
import sys
import traceback

import pytest

import doomrot_kit
from doomrot_kit.context import POLICIES
from doomrot_kit.paths import DATA, PACKAGE
from doomrot_kit.studies.catalogue import options_of
from doomrot_kit.tasks import CATALOGUE

MODULES = [file for file in PACKAGE.rglob("*.py") if file.stem != "__init__"]

NEW_TASK = '''
from doomrot_kit.studies.plan import Arm, Contrast, Plan
from doomrot_kit.tasks.door import Door

class Mirror(Door):
    """The door task, `flipped` or not."""

    name = "mirror"

    def __init__(self, seed: int, flipped: bool = False) -> None:
        self.flipped = flipped
        super().__init__(seed, rooms=0)

    def exit_on(self, seed):
        return "south" if self.flipped else "north"

ARMS = [Arm(Mirror), Arm(Mirror, flipped=True)]
MIRRORS = Plan(ARMS, range(2), [Contrast(*ARMS)], name="mirrors")
'''


def python(folder, *words):
    return subprocess.check_output([sys.executable, *words], cwd=folder, text=True)


def test_a_new_task_is_one_new_file_and_its_place_in_the_list(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "doomrot_kit")
    shutil.copytree(DATA / "scenes", tmp_path / "data" / "scenes")
    (tmp_path / "doomrot_kit" / "tasks" / "mirror.py").write_text(NEW_TASK)
    the_list = tmp_path / "doomrot_kit" / "tasks" / "__init__.py"
    the_list.write_text(
        the_list.read_text()
        .replace("    keycard,\n", "    keycard, mirror,\n")
        .replace("door.Door,", "door.Door, mirror.Mirror,")
        .replace("rot.ROT,", "rot.ROT, mirror.MIRRORS,")
    )
    rows = "".join(f"mirror,full,{n // 2},{('standard', 'flipped')[n % 2]},1\n" for n in range(4))
    (tmp_path / "runs.csv").write_text(f"task,policy,seed,condition,won\n{rows}")
    commands = {
        "play --task mirror --flipped --model reader": "-> south",
        "sweep mirrors --out run --model reader": "Recorded",
        "verify run": "all 4 episodes",
        "stats run": "standard minus flipped",
        "stats runs.csv": "standard minus flipped",
    }
    script = (
        f"from doomrot_kit.cli import main\nfor c in {[*commands]}: main(c.split()); print('§')"
    )
    said = python(tmp_path, "-c", script).split("§")
    for expected, output in zip(commands.values(), said, strict=False):
        assert expected in output


def test_context_can_be_copied_out_whole(tmp_path):
    shutil.copytree(PACKAGE / "context", tmp_path / "mine")
    script = (
        "import sys; sys.modules['doomrot_kit'] = None; import mine;"
        "print(mine.fit([{'role': 'user', 'content': 'Go.'}], 'pin', 99, notes=[mine.Map('Win.')]))"
    )
    assert "Win." in python(tmp_path, "-c", script)


def test_nothing_outside_the_course_names_its_tasks_options_measures_or_policies():
    code = CATALOGUE
    names = {*code.tasks, *code.policies, "repeat_knocks", "missed_reopening"} - {*POLICIES}
    names |= {option for task in code.tasks.values() for option in options_of(task)}
    names -= {"recall", "records", "pointer", "permanent", "version"}  # words with other uses
    names -= {"door", "keycard"}  # also things in a level, and what `play` and `Drive` default to
    general = [f for f in MODULES if f.relative_to(PACKAGE).parts[0] not in ("course", "tasks")]
    assert len(general) > 50
    for file in general:
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        assert not names & {node.value for node in nodes if isinstance(node, ast.Constant)}, file


def test_with_no_course_and_an_empty_list_the_example_sweeps_verifies_tests_and_draws(
    example, tmp_path
):
    kit = tmp_path / "doomrot_kit"
    shutil.copytree(PACKAGE, kit, ignore=shutil.ignore_patterns("course", "tasks"))
    (kit / "tasks.py").write_text(
        "from doomrot_kit.studies.catalogue import Catalogue\n"
        "CATALOGUE = Catalogue.of([], {})\n"
        "PLANS = STANDING_COLUMNS = DERIVED = POLICY_STYLES = {}\n"
    )
    script = f"""if True:
        import matplotlib.pyplot as plt
        from doomrot_kit import load, sweep, verify
        from doomrot_kit.analysis.report import Report
        from doomrot_kit.views import intervals, saving
        plan = {str(example.file)!r}
        sweep(plan, "run", "reader")
        print(verify("run", plan), "differ", Report.of("run"))
        intervals.arms((study := load("run")).episodes, "")
        saving.save_html(study.records[0], "run.html")
        print(len(plt.gcf().axes), "panels")"""
    said = python(tmp_path, "-c", script)
    for expected in ("[] differ", "keep_updates minus pin", "3 panels"):
        assert expected in said


def test_every_public_name_loads_and_is_listed():
    assert {"play", "fit", "check"} <= set(dir(doomrot_kit)) == set(doomrot_kit.__all__)
    for name in doomrot_kit.__all__:
        assert getattr(doomrot_kit, name).__name__ == name
    with pytest.raises(ImportError):
        from doomrot_kit import plya  # noqa: F401


def test_play_reaches_the_loop_in_two_steps():
    stack = []
    doomrot_kit.play(rooms=0, model=lambda _: stack.extend(traceback.extract_stack()) or "north")
    names = [frame.name for frame in stack]
    assert names[names.index("play") :][:3] == ["play", "run_episode", "play_turns"]


def test_a_first_game_parses_only_its_own_replies_and_loads_no_statistics(tmp_path):
    script = """if True:
        import json, sys
        from doomrot_kit import play
        parsed, loads = [], json.loads
        json.loads = lambda text: parsed.append(b'"reply"' in text) or loads(text)
        turns = len(play("door", "evict", 144).log)
        print(sum(parsed) == turns, {"pandas", "scipy", "openai", "IPython"} & set(sys.modules))"""
    assert python(tmp_path, "-c", script) == "True set()\n"


WRONG_CALLS = """
play(3, 4, 5)
load(3)
audit([], "many")
sweep("rot", out=3)
Plan(arms=3)
show.diagram(3)
stats.seed_gaps(load("rot").episodes, policy=3)
play().outcome + 1
chart(3)
"""
RIGHT_CALLS = """
play("door", "evict", 144, rooms=3).again(seed=2)
load(["rot", "controls"]).episodes
audit("log.json", [400, 800])
sweep(Plan([Arm("door")], range(3)), "runs/mine", model=lambda prompt: "north")
show.replay(load("rot").records[0])
"""


@pytest.mark.slow
def test_a_users_type_checker_reports_each_wrong_call_and_no_right_one(tmp_path):
    pytest.importorskip("mypy")
    imports = "from doomrot_kit import Arm, Plan, audit, load, play, show, stats, sweep\n"
    program = f"{imports}from doomrot_kit.errand_maps import chart{RIGHT_CALLS}{WRONG_CALLS}"
    (tmp_path / "mine.py").write_text(program)
    command = [sys.executable, "-m", "mypy", "mine.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    numbers = sorted({int(number) for number in re.findall(r"mine.py:(\d+): error", said)})
    assert [program.splitlines()[n - 1] for n in numbers] == WRONG_CALLS.strip().splitlines()


def test_what_an_agent_imports_needs_only_pydantic_and_twenty_of_our_modules(tmp_path):
    script = """if True:
        import sys, pydantic
        pydantic.TypeAdapter(pydantic.create_model("Warm"))
        before = set(sys.modules)
        from doomrot_kit import fit, Map, ClosedDoors, Recall
        messages = [{"role": "user", "content": "Go."}] * 99
        fit(messages, "ledger", 400, notes=[Map("Win."), ClosedDoors()], tools=Recall([]).tools())
        print(*set(sys.modules) - before)"""
    loaded = python(tmp_path, "-c", script).split()
    packages = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert packages - {"pydantic"} == {"doomrot_kit"}
    assert sum(name.startswith("doomrot_kit") for name in loaded) <= 20
