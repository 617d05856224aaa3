"""For each platform that the README names: would pip find a wheel of all that the kit requires?

pip's --platform does not change what markers see, so they are evaluated here.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PLATFORMS = {  # the wheels' tag, and then sys_platform, platform_machine and platform_version
    "manylinux_2_28_x86_64": ("linux", "x86_64", "#1 SMP"),
    "manylinux_2_28_aarch64": ("linux", "aarch64", "#1 SMP"),
    "macosx_15_0_arm64": ("darwin", "arm64", "Darwin Kernel Version 24.1.0"),
    "macosx_14_0_arm64": ("darwin", "arm64", "Darwin Kernel Version 23.6.0"),
    "macosx_13_0_arm64": ("darwin", "arm64", "Darwin Kernel Version 22.6.0"),
    "macosx_13_0_x86_64": ("darwin", "x86_64", "Darwin Kernel Version 22.6.0"),
    "win_amd64": ("win32", "AMD64", "10.0.26100"),
    "win_arm64": ("win32", "ARM64", "10.0.26100"),
}
PYTHONS = {"win_arm64": "3.13"}  # statsmodels has no wheel there for an older one
MARKERS = ("sys_platform", "platform_machine", "platform_version")

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
requirements = list(map(Requirement, project["project"]["dependencies"]))
failed = False
for tag in sys.argv[1:] or PLATFORMS:
    python = PYTHONS.get(tag, "3.12")
    there = dict(zip(MARKERS, PLATFORMS[tag], strict=True)) | {"python_version": python}
    wanted = [r for r in requirements if not r.marker or r.marker.evaluate(there)]
    tags = [tag, tag.replace("_2_28", "2014"), tag.replace("_2_28", "_2_27")]
    with tempfile.TemporaryDirectory() as target:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "-q"]
        command += ["--only-binary=:all:", f"--target={target}"]
        command += [f"--python-version={python}"]
        command += [f"--platform={name}" for name in dict.fromkeys(tags)]
        done = subprocess.run([*command, *(f"{r.name}{r.specifier}" for r in wanted)])
    engine = "with" if any(r.name == "vizdoom" for r in wanted) else "without"
    print(f"{tag}: {'FAILED' if done.returncode else 'ok'}, {engine} the engine", flush=True)
    failed |= bool(done.returncode)
sys.exit(failed)
