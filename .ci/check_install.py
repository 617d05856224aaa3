"""Install the kit outside the checkout, from a wheel and from a git URL, and use it there.

`doomrot-context` is installed in those two ways too, each time in a new environment.
It replaces the kit in the environment that runs it, and puts the editable install back after.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet"]
MAX_BYTES, MAX_CONTEXT_BYTES = 20_000_000, 200_000

USES_CONTEXT = """
from importlib import metadata, resources

from doomrot_context import KitError, Map, Recall, fit

messages = [{"role": ("user", "assistant")[n % 2], "content": f"Line {n}."} for n in range(99)]
prompt = fit(messages, "ledger", 600, notes=[Map("Win.")], tools=Recall(messages).tools())
assert len(prompt) < len(messages) and "Win." in str(prompt)
assert "Line 7." in Recall(messages).find("7")
assert resources.files("doomrot_context").joinpath("py.typed").is_file()
assert metadata.requires("doomrot-context") == ["pydantic>=2.7"]
try:
    fit([{"role": "user", "content": [{"type": "sticker"}]}], "pin", 99)
except KitError as error:
    print(error)
"""


def run(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(*source):
    run(*PIP, "install", "--force-reinstall", "--no-deps", *source)


def use_it(folder):
    folder.mkdir()
    doomrot = shutil.which("doomrot", path=sysconfig.get_path("scripts"))
    where = "import doomrot_kit.paths as p; print(p.HOME == p.PACKAGE)"
    assert run(sys.executable, "-c", where, cwd=folder) == "True\n"
    assert "Won" in run(doomrot, "play", "--html", "run.html", cwd=folder)
    assert "The gap" in run(doomrot, "stats", cwd=folder)
    example = shutil.copy(HOME / "examples" / "own_study.py", folder)
    run(doomrot, "sweep", example, "--out", "own", "--model", "reader", cwd=folder)
    assert "all 100 episodes" in run(doomrot, "verify", "own", "--plan", example, cwd=folder)
    assert "keep_updates minus pin" in run(doomrot, "stats", "own", cwd=folder)
    run(doomrot, "doctor", cwd=folder)
    run(doomrot, "lab", "course", "--version", cwd=folder)  # JupyterLab prints it, and stops
    assert len(list(folder.glob("course/*.ipynb"))) == len(list(HOME.glob("lessons/*.ipynb")))
    last = "course/09_your_own_agent.ipynb"  # the one that reads a file beside it
    run(sys.executable, "-m", "jupyter", "execute", last, cwd=folder)


def wheel_of(project, folder):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, project)
    (wheel,) = folder.glob("*.whl")
    return wheel


def check_context(folder):
    wheel, files = wheel_of(HOME / "packaging" / "context", folder), HOME / "doomrot_kit/context"
    with zipfile.ZipFile(wheel) as contents:
        size = sum(file.file_size for file in contents.infolist())
        built = {name: contents.read(name) for name in contents.namelist() if ".dist-" not in name}
    assert built == {f"doomrot_context/{f.name}": f.read_bytes() for f in files.glob("*.*")}
    assert size < MAX_CONTEXT_BYTES
    git_url = f"git+{HOME.as_uri()}#subdirectory=packaging/context"
    for name, source in {"wheel": wheel, "git": git_url}.items():
        venv.create(folder / name)
        python = shutil.which(
            "python", path=folder / name / ("Scripts" if os.name == "nt" else "bin")
        )
        run(*PIP, "--python", python, "install", source)
        assert "'sticker'" in run(python, "-I", "-c", USES_CONTEXT)
    print(f"doomrot-context is {size / 1e3:.0f} kB unpacked. Its wheel and git URL both work.")


def check_kit(folder):
    wheel = wheel_of(HOME, folder)
    assert wheel.stat().st_size < MAX_BYTES
    with zipfile.ZipFile(wheel) as contents:
        assert "doomrot_kit/assets/viewer.gif" in contents.namelist()
    try:
        for name, source in {"wheel": wheel, "git": f"git+{HOME.as_uri()}"}.items():
            install(source)
            use_it(folder / name)
    finally:
        install("--editable", HOME)
    print(f"The wheel is {wheel.stat().st_size / 1e6:.1f} MB. It and the git URL both work.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="doomrot é ") as temporary:
        check_context(Path(temporary, "context"))
        check_kit(Path(temporary, "kit"))
