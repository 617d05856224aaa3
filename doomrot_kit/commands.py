"""What each `doomrot` command does. Its flags are in `cli.py`."""

import json
import traceback
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doomrot_kit.auditing.auditor import USUAL_POLICIES, audit
from doomrot_kit.auditing.facts import Fact
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.estimate import estimate
from doomrot_kit.core.episode import Episode
from doomrot_kit.models.cache import HASH, REPLIES, SETTING, cache_folder, cached_files
from doomrot_kit.models.recorded import read_replies
from doomrot_kit.models.tokens import token_counter
from doomrot_kit.playing import play
from doomrot_kit.studies.folder import find, shipped
from doomrot_kit.sweeping import names_in, sweep, verify
from doomrot_kit.terminal import printable

AS_GIVEN = (
    "model",
    "base_url",
    "reserve",
    "samples",
    "max_tokens",
    "slack",
    "objective",
    "picture_tokens",
)


def show(text: object) -> None:
    """Print the text without any codes that a terminal would act on."""
    print(printable(str(text)))


def settings(args: Namespace, *left_out: str) -> dict[str, Any]:
    return {name: value for name, value in vars(args).items() if name not in ("run", *left_out)}


def lab_command(args: Namespace) -> int:
    from doomrot_kit.course import lab

    return lab.lab_command(args)


def progress_command(args: Namespace) -> int:
    from doomrot_kit.course.progress import progress_in

    show(progress_in(args.dir.expanduser()))
    return 0


def play_command(args: Namespace) -> int:
    episode = play(**settings(args, "json", "gif", "html"))
    if args.json:
        show(json.dumps(episode.row() | {"log": episode.turn_rows()}, indent=1))
    else:
        show(as_story(episode))
    if args.gif or args.html:
        from doomrot_kit.views.saving import save_gif, save_html

        if args.gif:
            save_gif(episode, args.gif)
        if args.html:
            save_html(episode, args.html)
    return 0


def as_story(episode: Episode) -> str:
    about = "~" if episode.row()["tokens_estimated"] else ""
    lines = [episode.objective if episode.setup.told else "(never told the objective)"]
    for turn in episode.log:
        choice = turn.intent or f"invalid: {turn.reply!r:.40}"
        gone = "" if turn.objective_visible else ", objective gone"
        lines += [turn.observation, f"    -> {choice}  ({about}{turn.prompt_tokens} tokens{gone})"]
    result = "Won" if episode.won else "Lost"
    return "\n".join([*lines, episode.ending, f"{result} ({episode.outcome}): {episode.model}"])


@contextmanager
def faults_traced_to(plan: str | None) -> Iterator[None]:
    """Report an error in a user's own file by its line, without the kit's traceback."""
    try:
        yield
    except Exception as error:
        file = str(Path(plan or "").expanduser().resolve())
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((str(error.filename), error.lineno))
        if not (lines := [line for name, line in places if name == file]):
            raise
        said = error if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
        raise KitError(f"{plan}, line {lines[-1]}: {said}") from error


def sweep_command(args: Namespace) -> int:
    with faults_traced_to(args.study):
        sweep(**settings(args))
    show(f"{'Froze' if args.freeze else 'Recorded'} {args.study} in {args.out}")
    return 0


def stats_command(args: Namespace) -> int:
    from doomrot_kit.stats import Report

    report = Report.of(args.source)
    show(json.dumps(report.to_json(), indent=1) if args.json else report)
    if args.csv:
        report.export(args.csv)
    return 0


def verify_command(args: Namespace) -> int:
    failed = False
    for folder in [find(args.source)] if args.source else shipped():
        with faults_traced_to(args.plan):
            problems = verify(folder.path, args.plan)
        failed |= bool(problems)
        for problem in problems or [f"all {len(folder.episodes())} episodes replay as recorded"]:
            show(f"{folder.path.name}: {problem}")
    return int(failed)


def audit_command(args: Namespace) -> int:
    if any(len(words) not in (2, 3) for words in args.ask):
        raise KitError("--ask takes a fact, a question, and perhaps an answer. Put each in quotes.")
    if (args.model or args.base_url) and not args.ask:
        raise KitError("A model needs a question to answer. Add --ask FACT QUESTION.")
    files = [name.rpartition(":")[0] for name in args.policy or [] if ".py:" in name]
    with faults_traced_to(files[0] if files else None):
        report = audit(
            args.messages,
            args.budget,
            [*args.fact, *(Fact(*words) for words in args.ask)] or None,
            policies=list(map(policy_called, args.policy or USUAL_POLICIES)),
            count=token_counter(args.tokenizer).count_text if args.tokenizer else estimate,
            **{name: vars(args)[name] for name in AS_GIVEN},
        )
    show(json.dumps(report.to_json(), indent=1) if args.json else report)
    if args.figure:
        from doomrot_kit.views.figures import save_lives

        save_lives(report, args.figure)
    first = report.settings[0][0]
    judged = [setting for setting in report.settings if args.policy or setting[0] == first]
    has_faults = report.unread or report.never_said() or any(map(report.faults, judged))
    return int(args.strict and bool(has_faults))


def policy_called(name: str) -> Any:
    if ".py:" not in name:
        return name
    file, _, function = name.rpartition(":")
    if (found := names_in(Path(file).expanduser()).get(function)) is None:
        raise KitError(f"{file} defines no {function!r}. Name a trimmer or a policy of its own.")
    return found


def cache_command(args: Namespace) -> int:
    if not (folder := cache_folder()):
        show(f"No replies are kept, because {SETTING} is off.")
        return 0
    files = cached_files(REPLIES)
    show(f"{'Removed from' if args.clear else 'Kept in'} {folder}: {len(files)} models' replies")
    for file in files:
        count = "" if args.clear else f"{len(read_replies(file)):,} replies, "
        show(f"  {file.name}: {count}{file.stat().st_size / 1e6:.1f} MB")
    if args.clear:
        for file in cached_files(REPLIES, HASH):
            file.unlink()
    return 0


def doctor_command(args: Namespace) -> int:
    from doomrot_kit.course.doctor import examine

    return int(not examine())
