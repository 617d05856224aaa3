"""`doomrot doctor`: is all that the lessons need in place, and if not, what to do."""

import platform
import sys
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from doomrot_kit.doom.engine import require_engine
from doomrot_kit.models.recorded import RECORDED_FILES, has_recorded_tokenizer
from doomrot_kit.models.tokens import RECORDED_MODEL, token_counter
from doomrot_kit.studies.folder import planned_setups, shipped
from doomrot_kit.tasks.door import Door


def engine() -> str:
    require_engine()
    with closing(Door(seed=0, rooms=0).start(camera=True)) as game:
        game.act(game.goal())
    if game.outcome != "exit":
        raise RuntimeError("the marine did not reach the exit")
    return f"ViZDoom {version('vizdoom')} plays a level to its exit."


def tokenizer() -> str:
    token_counter().count_text("OBJECTIVE")
    return f"That of {RECORDED_MODEL} is on disk, so the lessons need no network."


def recording() -> str:
    if not has_recorded_tokenizer():
        raise RuntimeError("the tokenizer's file has changed since the replies were recorded")
    return "That tokenizer is the one that the replies were recorded with."


def data() -> str:
    total, folders = 0, shipped()  # a plan may not be recorded yet
    if not folders:
        raise RuntimeError("no study is there")
    for folder in folders:
        episodes = len(folder.episodes())
        total += episodes
        if episodes < len(planned_setups(folder.manifest())) or not folder.replies():
            raise RuntimeError(f"the study {folder.path.name} is incomplete")
    return f"{len(folders)} studies open, with {total:,} episodes."


def widgets() -> str:
    from jupyter_core.paths import jupyter_path

    folders = jupyter_path("labextensions", "@jupyter-widgets", "jupyterlab-manager")
    if not any(Path(folder, "package.json").exists() for folder in folders):
        raise RuntimeError("JupyterLab has no widget extension")
    return f"JupyterLab {version('jupyterlab')} has the widget extension."


REMEDIES: dict[Callable[[], str], str] = {
    engine: "Run: pip install --force-reinstall --only-binary :all: vizdoom. On Linux it also "
    "needs setpriv, from util-linux. Where there is no build, the lessons use records.",
    tokenizer: "Run doomrot doctor once with a network, or copy another machine's Hugging Face "
    "cache and point HF_HOME at it.",
    recording: f"From the history of {RECORDED_MODEL} on huggingface.co, download the "
    f"tokenizer.json whose SHA-256 is {RECORDED_FILES['tokenizer.json']}. Then set "
    "DOOMROT_TOKENIZER to its path.",
    data: "Install the kit again. In a clone, run: git restore data",
    widgets: "Run: pip install --force-reinstall jupyterlab_widgets. Then start with doomrot lab.",
}


def examine() -> bool:
    print(f"Python {platform.python_version()} on {sys.platform}, {platform.machine()}")
    healthy = True
    for check, remedy in REMEDIES.items():
        try:
            print(f"ok      {check.__name__:10}{check()}")
        except Exception as error:  # whatever went wrong, the other checks still run
            print(f"FAILED  {check.__name__:10}{' '.join(str(error).split())}\n{'':18}{remedy}")
            healthy = False
    return healthy
