"""The `doomrot` command."""

import argparse
import json
import shlex
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from doomrot_kit.api import open_model, play
from doomrot_kit.episode import ALL_POLICIES
from doomrot_kit.errors import KitError, require_choice
from doomrot_kit.lab import open_lab
from doomrot_kit.models.scripted import YARDSTICKS
from doomrot_kit.record import Episode
from doomrot_kit.studies.folder import RunFolder, find, shipped
from doomrot_kit.studies.manifest import make_manifest
from doomrot_kit.studies.plans import STUDIES
from doomrot_kit.studies.sweep import sweep
from doomrot_kit.studies.verify import verify


def lab_command(args: argparse.Namespace) -> int:
    return open_lab(args.dir, args.for_jupyter)


def play_command(args: argparse.Namespace) -> int:
    settings = {k: v for k, v in vars(args).items() if k not in ("run", "json", "gif")}
    episode = play(**settings)
    if args.json:
        print(json.dumps(episode.row() | {"log": episode.turn_rows()}, indent=1))
    else:
        print(as_story(episode))
    if args.gif:
        from doomrot_kit.analysis.film import Film

        Film(episode).save_gif(args.gif)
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


def sweep_command(args: argparse.Namespace) -> int:
    require_choice("study", args.study, STUDIES)
    plan = STUDIES[args.study]
    model = open_model(args.model, args.base_url, args.tokenizer)
    yardstick = args.model if args.model in YARDSTICKS else None
    arms = [
        replace(arm, max_tokens=args.max_tokens, yardstick=arm.yardstick or yardstick)
        for arm in plan.arms
    ]
    seeds = range(plan.seeds.start, plan.seeds.start + (args.seeds or len(plan.seeds)))
    plan = replace(plan, arms=list(dict.fromkeys(arms)), seeds=seeds)
    manifest = make_manifest(args.study, plan, model, shareable_command(args))
    reuse = [find(other) for other in args.reuse]
    sweep(plan, manifest, model, RunFolder(args.out), args.workers, reuse, args.freeze)
    print(f"{'Froze' if args.freeze else 'Recorded'} {args.study} in {args.out}")
    return 0


def shareable_command(args: argparse.Namespace) -> str:
    """For the manifest, which gets shared: no absolute path, and no URL that could hold a key."""

    def short(path: str | Path) -> str:
        return Path(path).name if Path(path).is_absolute() else Path(path).as_posix()

    words = ["doomrot", "sweep", args.study, "--out", short(args.out), "--model", args.model]
    optional = {
        "--base-url": args.base_url and "URL",
        "--tokenizer": args.tokenizer,
        "--seeds": args.seeds,
        "--max-tokens": args.max_tokens != 16 and args.max_tokens,
    }
    words += [word for flag, value in optional.items() if value for word in (flag, str(value))]
    return shlex.join(words + ["--reuse", *map(short, args.reuse)] * bool(args.reuse))


def stats_command(args: argparse.Namespace) -> int:
    from doomrot_kit.analysis.report import Report

    report = Report.of(args.source)
    print(json.dumps(report.to_json(), indent=1) if args.json else report)
    if args.csv:
        report.export(args.csv)
    return 0


def verify_command(args: argparse.Namespace) -> int:
    failed = False
    for folder in [find(args.source)] if args.source else shipped():
        problems = verify(folder)
        failed |= bool(problems)
        for problem in problems or [f"all {len(folder.episodes())} episodes replay as recorded"]:
            print(f"{folder.path.name}: {problem}")
    return int(failed)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"doomrot: {message}. See: {self.prog} --help\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model_options(command: argparse.ArgumentParser) -> None:
    models = "recorded (default), a Hugging Face id or folder, a name on --base-url, or a script: "
    command.add_argument("--model", default="recorded", help=models + ", ".join(YARDSTICKS))
    command.add_argument("--base-url", help="an OpenAI-compatible server, or set OPENAI_BASE_URL")
    command.add_argument("--tokenizer", help="a server model's own, to count and not estimate")
    command.add_argument("--max-tokens", type=positive, default=16, help="the reply limit (16)")


def make_parser() -> Parser:
    parser = Parser(prog="doomrot", description="Why long agent runs fail silently.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("lab", help="open the lessons; other flags go to JupyterLab")
    command.add_argument("dir", nargs="?", type=Path, help="copy the lessons here first")
    command.set_defaults(run=lab_command)

    command = commands.add_parser("play", help="play one episode")
    command.add_argument("--task", default="door", help="door (default), keycard, errand or hub")
    command.add_argument("--policy", default="full", help=", ".join(ALL_POLICIES))
    command.add_argument("--budget", type=positive, help="tokens in a prompt; full ignores it")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--rooms", type=int, help="rooms before the deciding one (by seed: 7-11)")
    command.add_argument("--steps", type=int, help="switches on the errand, 1-8 (2)")
    command.add_argument("--filler", help="radio talk on the errand: plain or near-miss")
    command.add_argument("--world", help="the hub's: still (default) or changing")
    command.add_argument("--shift", type=int, help="turns between wipes in the hub, 1-6 (2)")
    command.add_argument("--temperature", type=float, default=0.0)
    add_model_options(command)
    command.add_argument("--json", action="store_true", help="print the episode as JSON")
    command.add_argument("--gif", type=Path, metavar="FILE", help="save the replay")
    command.set_defaults(run=play_command)

    command = commands.add_parser("sweep", help="record a study, or continue one")
    command.add_argument("study", help=", ".join(STUDIES))
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_model_options(command)
    command.add_argument("--seeds", type=positive, metavar="N", help="play the first N seeds")
    command.add_argument("--workers", type=positive, metavar="N", help="episodes in play at once")
    command.add_argument("--reuse", nargs="+", default=[], metavar="DIR", help="runs to copy from")
    command.add_argument("--freeze", action="store_true", help="write the manifest and stop")
    command.set_defaults(run=sweep_command)

    command = commands.add_parser("stats", help="win rates and the tests of the gap")
    command.add_argument("source", nargs="?", default="rot", help="a study, run folder or CSV file")
    command.add_argument("--json", action="store_true", help="print the report as JSON")
    command.add_argument("--csv", type=Path, metavar="DIR", help="export the tables to a folder")
    command.set_defaults(run=stats_command)

    command = commands.add_parser("verify", help="replay a run and compare it with its record")
    command.add_argument("source", nargs="?", help="a study or run folder (default: all shipped)")
    command.set_defaults(run=verify_command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    args, unknown = parser.parse_known_args(argv)
    if args.run is lab_command:
        args.for_jupyter = unknown
    elif unknown:
        parser.error(f"unknown arguments: {' '.join(unknown)}")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: print(f"doomrot: {text}", file=sys.stderr)
            return args.run(args)
    except (KitError, OSError) as error:
        print("doomrot:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("doomrot: Stopped. A sweep continues when you run it again.", file=sys.stderr)
        return 130
