"""Two ways to record for less. Neither may change a result."""

from dataclasses import replace

import pytest

from doomrot_kit import Arm, Plan, load, play, sweep, verify


@pytest.mark.parametrize("study", ["replication", "controls"])
def test_leaving_the_approach_unasked_changes_nothing_in_the_deciding_room(study):
    for asked in load(study).records[::11]:
        settings = asked.setup.settings | {"seed": asked.setup.seed}
        unasked = play(
            model=settings.pop("yardstick") or "recorded", ask_on_approach=False, **settings
        )
        arrival = asked.arrival.turn - 1
        assert (unasked.log[arrival:], unasked.outcome) == (asked.log[arrival:], asked.outcome)
        assert {(turn.kind, turn.reply) for turn in unasked.log[:arrival]} == {("unasked", "")}


@pytest.mark.engine
def test_a_dense_plan_records_the_same_episodes_in_a_smaller_file(tmp_path):
    arms = [Arm(task, "evict", budget) for task in ("door", "keycard") for budget in (144, 288)]
    plain = Plan([*arms, Arm("hub", model="random"), Arm("hub", model="oracle")], range(2))
    sweep(plain, tmp_path / "plain")
    for seeds in (1, 2):  # so that it is continued once
        sweep(replace(plain, dense=True), tmp_path / "dense", seeds=seeds)
    assert load(tmp_path / "dense").records == load(tmp_path / "plain").records
    sizes = [(tmp_path / run / "episodes.jsonl").stat().st_size for run in ("dense", "plain")]
    assert sizes[0] < sizes[1] and verify(tmp_path / "dense") == []

    file = tmp_path / "dense" / "episodes.jsonl"
    file.write_text(file.read_text().replace('"kind":"goal"', '"kind":"wrong"', 1))
    assert "differs in kind" in verify(tmp_path / "dense")[0]
