"""Record a study. Stop it at any moment, and the same call carries on where it stopped."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from doomrot_kit.calls import Reply, Request
from doomrot_kit.episode import run_episode
from doomrot_kit.errors import KitError, ServerError
from doomrot_kit.models.base import Answers, Model
from doomrot_kit.studies.batching import run_together
from doomrot_kit.studies.folder import RunFolder
from doomrot_kit.studies.manifest import MUST_MATCH, planned_setups
from doomrot_kit.studies.plans import Plan

GIVE_UP_AFTER = 8  # error episodes in a row


class Recorder:
    """Asks the model only what is not on disk yet, and writes down each reply as it comes."""

    def __init__(self, model: Model, folder: RunFolder, reuse: Sequence[RunFolder]) -> None:
        self.model, self.folder = model, folder
        self.stored = folder.replies()
        self.elsewhere = {key: reply for other in reuse for key, reply in other.replies().items()}

    def ask_all(self, requests: Sequence[Request]) -> Answers:
        keys = {request: request.key(self.model.identity) for request in requests}
        new = {key: request for request, key in keys.items() if key not in self.stored}
        for key in sorted(new.keys() & self.elsewhere.keys()):
            self._store(new.pop(key), self.elsewhere[key])
        failures = {}
        for request, answer in self.model.ask_all(list(new.values())):
            if isinstance(answer, Reply):
                self._store(request, answer)
            else:
                failures[keys[request]] = answer
        for request, key in keys.items():
            yield request, self.stored.get(key) or failures[key]

    def _store(self, request: Request, reply: Reply) -> None:
        self.folder.add_call(self.model.identity, request, reply)
        self.stored[request.key(self.model.identity)] = reply


def record(
    plan: Plan,
    manifest: dict[str, Any],
    model: Model,
    folder: RunFolder,
    workers: int | None = None,
    reuse: Sequence[RunFolder] = (),
    freeze_only: bool = False,
) -> None:
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.path / ".lock", timeout=0):
            manifest = freeze(manifest, folder)
            if not freeze_only:
                folder.mend()
                recorder = Recorder(model, folder, reuse)
                record_episodes(manifest, recorder, workers or model.workers)
                record_probes(plan, manifest["seeds"], recorder)
    except Timeout:
        raise KitError(f"Another sweep is writing to {folder.path}. Let it finish.") from None


def freeze(manifest: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """Write the manifest, or check it against the one there. Only seeds may be added."""
    if folder.manifest_file.exists():
        frozen = folder.manifest()
        if changed := [part for part in MUST_MATCH if frozen.get(part) != manifest[part]]:
            raise KitError(
                f"{folder.path} was recorded under other settings ({', '.join(changed)}). "
                "Repeat the command in its manifest.json, or choose a new --out."
            )
        if set(manifest["seeds"]) <= set(frozen["seeds"]):
            return frozen | {"seeds": manifest["seeds"]}
        manifest = frozen | {"seeds": manifest["seeds"], "command": manifest["command"]}
    elif folder.calls_file.exists() or folder.episodes_file.exists():
        raise KitError(f"{folder.path} has records but no manifest.json. Choose a new --out.")
    folder.write_manifest(manifest)
    return manifest


def record_episodes(manifest: dict[str, Any], recorder: Recorder, workers: int) -> None:
    planned = planned_setups(manifest)
    done = {episode.setup for episode in recorder.folder.episodes() if episode.outcome != "error"}
    jobs = [partial(run_episode, setup, recorder.model) for setup in planned if setup not in done]
    errors: Counter[str] = Counter()
    in_a_row = 0
    progress: dict[str, Any] = {"total": len(planned), "initial": len(planned) - len(jobs)}
    # Episodes finish in bursts, so the time left comes from the overall average.
    with tqdm(desc=manifest["study"], unit="episode", smoothing=0, **progress) as bar:
        for episode in run_together(jobs, recorder.ask_all, workers):
            recorder.folder.add_episode(episode)
            bar.update()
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


def record_probes(plan: Plan, seeds: Sequence[int], recorder: Recorder) -> None:
    probes = [request for seed in seeds for request in plan.probes(seed, recorder.model)]
    size = recorder.model.workers
    for start in range(0, len(probes), size):
        for _, answer in recorder.ask_all(probes[start : start + size]):
            if isinstance(answer, ServerError):
                raise answer
