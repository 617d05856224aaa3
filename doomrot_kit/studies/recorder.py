"""Record a study. Stop it at any moment, and the same call carries on where it stopped."""

import sys
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from doomrot_kit.context.errors import KitError, OutOfCredit, ServerError
from doomrot_kit.core.episode import Episode, EpisodeFile
from doomrot_kit.core.setup import Setup
from doomrot_kit.models.base import Answers, Interrupted, Model
from doomrot_kit.models.calls import Ask, Reply, Request
from doomrot_kit.models.json_data import mend
from doomrot_kit.models.recorded import Replies
from doomrot_kit.models.scripted import from_function
from doomrot_kit.studies.catalogue import Catalogue
from doomrot_kit.studies.folder import Manifest, RunFolder, planned_setups
from doomrot_kit.studies.manifest import freeze_in
from doomrot_kit.terminal import printable

GIVE_UP_AFTER = 8  # error episodes in a row


class Recorder:
    """Asks the model only what is not on disk yet, and writes down each reply as it comes."""

    def __init__(self, model: Model, folder: RunFolder, reuse: Sequence[RunFolder]) -> None:
        self.model, self.folder = model, folder
        self.stored = Replies(model.identity, folder.calls_file)
        self.reusable = Replies(model.identity, *(other.calls_file for other in reuse))
        self.lock = Lock()

    def ask(self, request: Request) -> Reply:
        """Ask at once, for a model function, which gains nothing from waiting for a batch."""
        with self.lock:
            ((_, answer),) = self.ask_all([request])
        if isinstance(answer, ServerError):
            raise answer
        return answer

    def ask_all(self, requests: Sequence[Request]) -> Answers:
        keys = {request: request.key(self.model.identity) for request in requests}
        for request, key in keys.items():
            if key not in self.stored.by_key and (reply := self.reusable.by_key.get(key)):
                self.stored.add(request, reply)
        new = {key: request for request, key in keys.items() if key not in self.stored.by_key}
        failures: dict[str, ServerError] = {}
        try:
            self._take(self.model.ask_all(list(new.values())), failures)
        except Interrupted as stop:
            tqdm.write(
                "Waiting for the replies in flight. Interrupt again to stop now.", sys.stderr
            )
            self._take(stop.in_flight, failures)
            raise KeyboardInterrupt from None
        for failure in failures.values():
            if isinstance(failure, OutOfCredit):
                raise failure
        for request, key in keys.items():
            yield request, self.stored.by_key.get(key) or failures[key]

    def _take(self, answers: Answers, failures: dict[str, ServerError]) -> None:
        for request, answer in answers:
            if isinstance(answer, Reply):
                self.stored.add(request, answer)
            else:
                failures[request.key(self.model.identity)] = answer


@contextmanager
def writing_to(folder: RunFolder) -> Iterator[None]:
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.path / ".lock", timeout=0):
            yield
    except Timeout:
        raise KitError(f"Another sweep is writing to {folder.path}. Let it finish.") from None


def record(
    manifest: Manifest,
    code: Catalogue,
    model: Model,
    folder: RunFolder,
    workers: int | None = None,
    reuse: Sequence[RunFolder] = (),
) -> None:
    """Play what the manifest plans and the folder lacks. The caller holds the folder's lock."""
    freeze_in(folder, manifest)
    mend(folder.calls_file)
    mend(folder.episodes_file)
    recorder = Recorder(model, folder, reuse)
    if manifest["dense"]:
        code = code.playing_each_game_once()
    functions = {
        name: Recorder(from_function(function, model.counter), folder, ())
        for name, function in code.models.items()
    }

    def play(setup: Setup, ask: Ask) -> Episode:
        if own := functions.get(setup.yardstick or ""):
            return code.play(setup, own.model, own.ask)
        return code.play(setup, model, ask)

    planned = planned_setups(manifest)
    jobs = [partial(play, setup) for setup in folder.unfinished(planned)]
    file = EpisodeFile(folder.episodes_file, share_parts=manifest["dense"])
    errors: Counter[str] = Counter()
    in_a_row, problems = 0, set[str]()
    progress: dict[str, Any] = {"total": len(planned), "initial": len(planned) - len(jobs)}
    # Episodes finish in bursts, so the time left comes from the overall average.
    with tqdm(desc=printable(manifest["study"]), unit="episode", smoothing=0, **progress) as bar:
        for episode in run_together(jobs, recorder.ask_all, workers or model.workers):
            file.add(episode)
            bar.update()
            for problem in {p for turn in episode.log for p in turn.problems} - problems:
                problems.add(problem)
                warnings.warn(problem, stacklevel=2)
            in_a_row = in_a_row + 1 if episode.outcome == "error" else 0
            if in_a_row:
                errors[episode.ending] += 1
            if in_a_row == GIVE_UP_AFTER:
                break
    if errors:
        raise ServerError(
            f"{errors.total()} episodes ended in an error; the same command plays them again. "
            + errors.most_common(1)[0][0]
        )


def run_together(
    jobs: Sequence[Callable[[Ask], Episode]],
    ask_all: Callable[[Sequence[Request]], Answers],
    workers: int,
) -> Iterator[Episode]:
    """Play episodes side by side, and yield each as it finishes.

    Each is plain blocking code on its own thread. When all are waiting, the calling thread answers
    them together, so that a model gets its requests in batches.
    """
    events: SimpleQueue[tuple[Request, Future[Reply]] | Future[Episode]] = SimpleQueue()
    waiting: dict[Request, list[Future[Reply]]] = {}
    unstarted, in_play, busy = deque(jobs), 0, 0
    stopped: Future[Reply] = Future()

    def ask(request: Request) -> Reply:
        reply: Future[Reply] = Future()
        events.put((request, reply))
        stopped.add_done_callback(lambda _: reply.cancel())
        return reply.result()

    with ThreadPoolExecutor(workers) as pool:
        try:
            while unstarted or in_play:
                if unstarted and in_play < workers:
                    pool.submit(unstarted.popleft(), ask).add_done_callback(events.put)
                    in_play, busy = in_play + 1, busy + 1
                elif busy:
                    event, busy = events.get(), busy - 1
                    if isinstance(event, Future):
                        in_play -= 1
                        yield event.result()
                    else:
                        waiting.setdefault(event[0], []).append(event[1])
                else:
                    # A summary takes a pass for each token, however few share it. So summaries
                    # wait until no decision is left, and are then written all at once.
                    batch = [request for request in waiting if request.intents] or list(waiting)
                    for request, answer in list(ask_all(batch)):
                        for reply in waiting.pop(request):
                            busy += 1
                            if isinstance(answer, Reply):
                                reply.set_result(answer)
                            else:
                                reply.set_exception(answer)
        finally:
            stopped.cancel()  # releases every thread that still waits for a reply
