"""What the import rules cannot say. `lint-imports` holds the layers themselves."""

import ast
import shutil
import subprocess
import sys

from doomrot_kit.context import POLICIES
from doomrot_kit.paths import DATA, PACKAGE
from doomrot_kit.studies.built_in import built_in_code
from doomrot_kit.studies.catalogue import options_of

MODULES = [file for file in PACKAGE.rglob("*.py") if file.stem != "__init__"]

NEW_TASK = '''
from doomrot_kit.studies.plan import Arm, Contrast, Plan
from doomrot_kit.course.tasks.door import Door

class Mirror(Door):
    """The door task, `flipped` or not."""

    name = "mirror"

    def __init__(self, seed: int, flipped: bool = False) -> None:
        self.flipped = flipped
        super().__init__(seed, rooms=0)

    def exit_on(self, seed):
        return "south" if self.flipped else "north"

ARMS = [Arm(Mirror), Arm(Mirror, flipped=True)]
TASKS = [Mirror]
PLANS = [Plan(ARMS, range(2), [Contrast(*ARMS)], name="mirrors")]
'''


def python(folder, *words):
    return subprocess.check_output([sys.executable, *words], cwd=folder, text=True)


def test_a_new_task_is_one_new_file(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "doomrot_kit")
    shutil.copytree(DATA / "scenes", tmp_path / "data" / "scenes")
    (tmp_path / "doomrot_kit" / "course" / "tasks" / "mirror.py").write_text(NEW_TASK)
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
    code = built_in_code()
    names = {*code.tasks, *code.policies, "repeat_knocks", "missed_reopening"} - {*POLICIES}
    names |= {option for task in code.tasks.values() for option in options_of(task)}
    names -= {"recall", "records", "pointer", "permanent", "version"}  # words with other uses
    names -= {"door", "keycard"}  # also things in a level, and what `play` and `Drive` default to
    for file in (file for file in MODULES if "course" not in file.relative_to(PACKAGE).parts):
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        assert not names & {node.value for node in nodes if isinstance(node, ast.Constant)}, file


def test_with_the_course_absent_the_example_sweeps_verifies_tests_and_draws(example, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "doomrot_kit", ignore=shutil.ignore_patterns("course"))
    script = f"""if True:
        import sys, matplotlib.pyplot as plt
        from doomrot_kit import load, show
        from doomrot_kit.cli import main
        plan = {str(example.file)!r}
        main(["sweep", plan, "--out", "run", "--model", "reader"])
        main(["verify", "run", "--plan", plan])
        main(["stats", "run"])
        show.arms((study := load("run")).episodes, "")
        show.save_html(study.records[0], "run.html")
        print(len(plt.gcf().axes), "panels", [name for name in sys.modules if ".course" in name])"""
    said = python(tmp_path, "-c", script)
    for expected in ("all 100 episodes replay", "keep_updates minus pin", "3 panels []"):
        assert expected in said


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
