"""Programs written against a release keep working, and what it stored keeps opening.

`surface.txt` and `format_1/` were written by release 0.1.0, and `format_2/` by the next.
CHANGELOG.md names any cut. Each `table.json` is that release's own reading of the run beside it.
"""

import importlib
import inspect
import json
import shutil
from functools import reduce
from pathlib import Path

import pytest

from doomrot_kit import ClosedDoors, KitError, Map, load, show, stats, sweep, verify

HERE = Path(__file__).parent
STORED = HERE / "format_1"
RUNS = ["signs", "hub_pilot", "errand_pilot"]


def test_every_released_name_still_takes_its_arguments():
    for line in (HERE / "surface.txt").read_text().splitlines():
        name, *words = line.split()
        module, path = name.split(":")
        found = reduce(getattr, path.split("."), importlib.import_module(module))
        if not words:
            continue
        signature = inspect.signature(found)
        by_place = [word.rstrip("=") for word in words[: [*words, "*"].index("*")]]
        every = {word.rstrip("="): word for word in words if word != "*"}
        assert list(signature.bind_partial(*by_place).arguments) == by_place, name
        signature.bind(**every)
        signature.bind(**{key: word for key, word in every.items() if not word.endswith("=")})


FLAGS = {
    "lab": "ip port",
    "play": "task policy budget seed rooms steps filler world shift sign temperature model "
    "base-url tokenizer max-tokens json gif html",
    "sweep": "out model base-url tokenizer max-tokens seeds workers reuse freeze skip-gate",
    "stats": "json csv",
    "verify": "help",
    "audit": "budget fact policy reserve ask samples model base-url tokenizer max-tokens json",
    "doctor": "help",
}


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_flag_is_still_there(doomrot, command):
    assert {f"--{flag}" for flag in FLAGS[command].split()} <= {*doomrot(command, "-h")[1].split()}


def test_the_names_that_copied_lessons_import_still_work():
    from doomrot_kit.errand_maps import chart
    from doomrot_kit.hand_overs import closed_doors

    errand, hub = (load(STORED / run).records[0] for run in ("errand_pilot", "hub_pilot"))
    assert len(chart(errand.transcript[:1]).open_ends) == 3
    assert len(closed_doors(hub.transcript_at(4)).records) == 3


@pytest.mark.parametrize("run", RUNS)
def test_a_format_1_run_reads_as_it_did_and_verifies(run):
    then = json.loads((STORED / run / "table.json").read_text())
    now = load(STORED / run).episodes[list(then[0])]
    assert json.loads(now.to_json(orient="records")) == then
    assert verify(STORED / run) == []


def test_a_format_1_run_gets_its_plans_contrasts_and_its_gates_verdict():
    assert stats.Report.of(STORED / "signs").tests.value["sign followed minus defied"] == 1
    assert "gate, on 1 of its 20 seeds" in str(stats.Report.of(STORED / "hub_pilot"))


def test_a_format_1_run_is_left_alone_and_a_new_folder_can_reuse_its_replies(tmp_path):
    run = shutil.copytree(STORED / "signs", tmp_path / "run")
    before = {file: file.read_bytes() for file in run.glob("*.json*")}
    with pytest.raises(KitError, match="reuse=OLD"):
        sweep("signs", run, seeds=2)
    assert {file: file.read_bytes() for file in before} == before
    sweep("signs", tmp_path / "new", seeds=1, reuse=[run])
    assert load(tmp_path / "new").records == load(run).records


def test_a_format_2_run_opens_whole_though_its_task_has_left_the_kit():
    run = HERE / "format_2" / "helpdesk"
    then, study = json.loads((run / "table.json").read_text()), load(run)
    assert json.loads(study.episodes[list(then[0])].to_json(orient="records")) == then
    assert "ledger minus pin" in str(stats.Report.of(run))
    episode = study.episode("helpdesk-ledger-600-seed0")
    assert episode.messages[-2]["tool_calls"][0]["function"]["name"] == "refund"
    assert "helpdesk" in repr(show.replay(episode))


def test_a_format_1_map_and_closed_doors_open_whole():
    assert str(Map.load(STORED / "map.json")).splitlines() == [
        "Ship version 4.2 to Zürich.",
        "Done: build.",
        "To do: test (tried, not checked), deploy.",
        "Ruled out: announce (embargo).",
        "Decided: use the canary (it is cheaper).",
        "Details: log.",
    ]
    doors = ClosedDoors.load(STORED / "doors.json")
    assert doors.settled("Can we deploy?") and not doors.settled("Is it up?")
    assert len(doors.watch("thaw", now=719)) == len(doors.watch(now=720)) == 1
