"""The cells that do nothing until a learner names a model."""

import pytest
from openai import OpenAI

from doomrot_kit import load

pytestmark = pytest.mark.slow


def test_the_first_lessons_live_cell_plays_against_a_server(names_in, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setitem(names := names_in(1), "MODEL", "mock")
    assert names["play"]("door", rooms=0, model=names["live"]).won
    assert server.requests[0]["model"] == "mock"


def test_the_audit_lessons_live_cells_and_loop_run_against_a_server(
    cells_of, names_in, server, monkeypatch, tmp_path
):
    names, calls = names_in(9), []
    monkeypatch.chdir(tmp_path)
    for cell in cells_of(9):
        if "live" in cell.metadata.get("tags", []):
            exec(cell.source, names | {"MODEL": "mock", "BASE_URL": server.url})
            calls.append(len(server.requests) - sum(calls))
    assert calls == [50]

    server.answer = lambda _: server.says("Done.")
    client = OpenAI(base_url=server.url, api_key="made-up")
    mine = [{"role": "user", "content": "Hello."}]
    assert names["agent"](client, "mock", list(mine), [], None) == "Done."
    assert server.requests[-1]["messages"] == mine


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
