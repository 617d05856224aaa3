import compileall
import gc
import json
import os
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import matplotlib
import pytest
from hypothesis import settings
from hypothesis import strategies as st

from doomrot_kit.cli import main
from doomrot_kit.core.positions import LookUpGame, PlayedOnce
from doomrot_kit.doom.engine import engine_is_installed
from doomrot_kit.doom.game import DoomTask
from doomrot_kit.paths import HOME, PACKAGE
from doomrot_kit.tasks import CATALOGUE

EXAMPLE = HOME / "examples" / "own_study.py"
READERS = [CATALOGUE.tasks[name](0) for name in ("signs", "keycard")]

matplotlib.use("Agg")
os.environ["DOOMROT_CACHE"] = "off"  # a test neither reads nor fills the developer's own
os.environ["OMP_NUM_THREADS"] = "1"  # there is already a test process for each core
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    # Dozens of processes import the kit, and with PYTHONDONTWRITEBYTECODE each would compile it.
    compileall.compile_dir(PACKAGE, quiet=1)


def pytest_ignore_collect(collection_path, config):
    is_quick = config.option.markexpr == "not slow"
    return (is_quick and collection_path.name == "test_local.py") or None  # torch is slow to import


def pytest_collection_finish():
    gc.freeze()  # or the collector goes through every imported module, again and again
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def no_server_from_the_environment(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


PLAYED = {}


@pytest.fixture(autouse=True)
def each_game_of_ours_is_played_once(request, monkeypatch):
    """Hundreds of tests play the same few games. Those marked `engine` play every one afresh."""
    really_start = DoomTask.start

    def start(task, camera=False):
        if camera or type(task) not in CATALOGUE.tasks.values() or not engine_is_installed():
            return really_start(task, camera)
        game = SimpleNamespace(menu=task.menu, start=lambda: really_start(task))
        world = type(task), repr(vars(task))
        return LookUpGame(PLAYED.setdefault(world, PlayedOnce(game)).after)

    if not request.node.get_closest_marker("engine"):
        monkeypatch.setattr(DoomTask, "start", start)


@pytest.fixture
def doomrot(capsys):
    """Run the command, and return its exit status, output and errors."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def read(prompt):
    """What the first of the tasks' readers that has something to go on would say."""
    replies = (task.reader(prompt) for task in READERS)
    return next((reply for reply in replies if reply != "explore"), "explore")


class MockServer(ThreadingHTTPServer):
    """An OpenAI-compatible server on loopback. A test replaces `answer` to change its manners."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.answer = self.play_well

    def play_well(self, body):
        prompt = body["messages"][-1]["content"]
        return self.says(read(prompt) if "Options:" in prompt else "Rooms went by.")

    @staticmethod
    def says(content, finish_reason="stop", logprobs=None, **more):
        message = {"role": "assistant", "content": content}
        choice = {"message": message, "finish_reason": finish_reason, "logprobs": logprobs}
        return 200, {"choices": [choice], **more}

    @staticmethod
    def refuses(status, message):
        return status, {"error": {"message": message}}

    def handle_error(self, request, client_address):
        pass  # a client that was killed on purpose


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        status, answer = self.server.answer(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with MockServer() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture(scope="session")
def conversations():
    """A strategy for chats in strict order, with tool calls, out of a few short words."""
    text = st.lists(st.sampled_from(["a1", "b2", "so", "北", "ok."]), min_size=1, max_size=9)
    step = st.tuples(text.map(" ".join), st.lists(text.map(" ".join), max_size=2))

    def build(steps):
        messages = [{"role": "system", "content": "Work."}, {"role": "user", "content": "Do c3."}]
        for n, (said, results) in enumerate(steps):
            ids = [f"{n}-{i}" for i in range(len(results))]
            calls = [{"id": i, "function": {"name": "look", "arguments": "{}"}} for i in ids]
            if results:
                messages.append({"role": "assistant", "content": None, "tool_calls": calls})
                for call, result in zip(ids, results, strict=True):
                    messages.append({"role": "tool", "tool_call_id": call, "content": result})
            else:
                messages.append({"role": "assistant", "content": "Go on?"})
                messages.append({"role": "user", "content": said})
        return messages

    return st.lists(step, max_size=16).map(build)


@pytest.fixture
def door_to():
    """The door task, with the exit where the test says."""

    def make(way):
        return type(
            "Rigged",
            (CATALOGUE.tasks["door"],),
            {"name": "rigged", "exit_on": lambda *_: way},
        )

    return make


@pytest.fixture(scope="session")
def example():
    """The names that examples/own_study.py defines."""
    return SimpleNamespace(file=EXAMPLE, **runpy.run_path(str(EXAMPLE)))


class Chat(list):
    """Builds a conversation, a step at a time."""

    def user(self, content):
        return Chat([*self, {"role": "user", "content": content}])

    def says(self, content, **more):
        return Chat([*self, {"role": "assistant", "content": content, **more}])

    def calls(self, name, result, /, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"c{len(self)}", "type": "function", "function": function}
        content = result if isinstance(result, str) else json.dumps(result)
        answer = {"role": "tool", "tool_call_id": call["id"], "content": content}
        return Chat(self.says(None, tool_calls=[call]) + [answer] * (result is not None))

    def works(self, turns=12):
        for _ in range(turns):
            self = self.calls("look", "There is nothing to see in this part of it. " * 2)
        return self


@pytest.fixture(scope="session")
def chat():
    return Chat()


@pytest.fixture
def booking(chat):
    """The code is learned on turn 2, and used on turn 14."""
    found = [{"code": "QX7-221", "show": "Tosca"}, {"code": "QX7-950", "show": "Carmen"}]
    started = chat.user("Cancel my Carmen seats.").calls("find", found)
    return list(started.works().calls("cancel", "Done.", code="QX7-950"))


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not slow":
        terminalreporter.write_line(
            "Left out: the slow tests, which replay every shipped study, play the gates' 100 "
            "seeds, try each lesson's prose, checks and other settings, drive a browser and run a "
            "model. For those: pytest -m slow"
        )
