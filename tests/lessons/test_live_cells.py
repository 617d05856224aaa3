"""The cells that do nothing until a learner names a model."""

import json

import pytest
from course import file_of
from prose import says

from doomrot_kit import load

pytestmark = pytest.mark.slow


def test_the_first_lessons_live_cell_plays_against_a_server(names_in, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setitem(names := names_in(1), "MODEL", "mock")
    assert names["play"]("door", rooms=0, model=names["live"]).won
    assert server.requests[0]["model"] == "mock"


def test_the_audit_lessons_loop_and_questions_run_against_a_server(
    cells_of, names_in, server, monkeypatch
):
    names = names_in(9)
    monkeypatch.setitem(names, "MODEL", "mock")
    monkeypatch.setitem(names, "BASE_URL", server.url)

    def answer(body):
        if "tools" not in body:
            return server.says("unknown")
        return 200, {"choices": [{"message": names["script"](body["messages"], body["tools"])}]}

    server.answer = answer
    (cell,) = [cell for cell in cells_of(9) if "live" in cell.metadata.get("tags", [])]
    exec(cell.source, names)
    asked, told, *questions = server.requests
    assert len(asked["messages"]) < len(names["desk"].messages) and len(questions) == 50
    assert "no deliveries on Sundays" in told["messages"][-1]["content"]
    says(file_of(9), f"That costs {len(questions)} calls")


def test_the_audit_lesson_bills_a_learners_own_log(cells_of, names_in, booking, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(booking))
    (cell,) = [cell for cell in cells_of(9) if cell.source.startswith("LOG, BUDGET =")]
    names = dict(names_in(9))
    exec(cell.source.replace('"hotfix.json", 600', f"{str(tmp_path / 'run.json')!r}, 250"), names)
    assert set(names["mine"].uses.query("policy == 'pin' and not in_window").value) == {"QX7-950"}
    assert len(names["bill"](names["mine"]).query("uncached < bill < sent")) == 4


def test_the_learners_own_plan_runs_against_a_server(
    cells_of, names_in, server, monkeypatch, tmp_path, recwarn
):
    names = names_in(10)
    monkeypatch.chdir(tmp_path)
    server.answer = lambda _: server.says("2")
    (cell,) = [cell for cell in cells_of(10) if "live" in cell.metadata.get("tags", [])]
    exec(cell.source, names | {"MODEL": "mock", "BASE_URL": server.url})
    assert len(load("runs/depot").episodes) == 4 * names["SEEDS"]
    assert 200 < len(server.requests) < 500
    assert any("fails the competence gate" in str(warning.message) for warning in recwarn)
