"""The `doomrot` command: its flags, and how it reports a fault."""

import argparse
import io
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, get_type_hints

from doomrot_kit import commands as do
from doomrot_kit.auditing.guesses import SAMPLES
from doomrot_kit.context.errors import KitError
from doomrot_kit.context.lines import PICTURE_TOKENS
from doomrot_kit.models.scripted import YARDSTICKS
from doomrot_kit.studies.catalogue import options_of
from doomrot_kit.tasks import CATALOGUE, PLANS
from doomrot_kit.terminal import printable


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"doomrot: {message}. See: {self.prog} --help\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model_options(command: argparse.ArgumentParser, default: str | None = "recorded") -> None:
    models = "a Hugging Face id or folder, or a name on --base-url"
    if default:
        models = f"{default} (default), a script ({', '.join(YARDSTICKS)}), {models}"
    command.add_argument("--model", default=default, help=models)
    command.add_argument("--base-url", help="an OpenAI-compatible server, or set OPENAI_BASE_URL")
    command.add_argument("--tokenizer", help="a server model's own, to count and not estimate")
    command.add_argument("--max-tokens", type=positive, default=16, help="the reply limit (16)")


def number_or_text(text: str) -> int | str:
    return int(text) if text.lstrip("-").isdecimal() else text


def add_task_options(command: argparse.ArgumentParser) -> None:
    """Add a flag for each option of each task, so that a new task needs no change here."""
    tasks = CATALOGUE.tasks
    group = command.add_argument_group(
        "the tasks' own options", " ".join(f"{name}: {t.__doc__}" for name, t in tasks.items())
    )
    for option in dict.fromkeys(option for task in tasks.values() for option in options_of(task)):
        takers = [task for task in tasks.values() if option in options_of(task)]
        is_switch = get_type_hints(takers[0].__init__).get(option) in (bool, bool | None)
        how: dict[str, Any] = {"action": "store_true"} if is_switch else {"type": number_or_text}
        group.add_argument(
            f"--{option.replace('_', '-')}",
            default=argparse.SUPPRESS,
            help=f"for {', '.join(task.name for task in takers)}",
            **how,
        )


def make_parser() -> Parser:
    parser = Parser(prog="doomrot", description="Why long agent runs fail silently.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("lab", help="open the lessons; other flags go to JupyterLab")
    command.add_argument("dir", nargs="?", type=Path, help="for your copies (doomrot-lessons)")
    command.add_argument("--fresh", metavar="LESSON", help="add a new copy of one, such as 3")
    switches = {
        "--no-solutions": "leave the exercises' solutions out of the copies",
        "--copy-only": "copy the lessons, and do not open them",
        "--originals": "for authors: open the kit's own files, with their outputs",
    }
    for flag, meaning in switches.items():
        command.add_argument(flag, action="store_true", help=meaning)
    for flag in ("--ip", "--port"):  # named here, or their values would be taken for the folder
        command.add_argument(flag, help="for JupyterLab")
    command.set_defaults(run=do.lab_command)

    command = commands.add_parser("progress", help="which exercises are solved in saved notebooks")
    command.add_argument("dir", type=Path, help="a folder of notebooks, or of learners' folders")
    command.set_defaults(run=do.progress_command)

    command = commands.add_parser("play", help="play one episode")
    command.add_argument("--task", default="door", help=f"{', '.join(CATALOGUE.tasks)} (door)")
    command.add_argument("--policy", default="full", help=", ".join(CATALOGUE.policies))
    command.add_argument(
        "--budget", type=positive, help="tokens in a prompt, for any policy but full"
    )
    command.add_argument("--seed", type=int, default=0)
    add_task_options(command)
    command.add_argument("--temperature", type=float, default=0.0)
    add_model_options(command)
    command.add_argument("--json", action="store_true", help="print the episode as JSON")
    command.add_argument("--gif", type=Path, metavar="FILE", help="save the replay")
    command.add_argument("--html", type=Path, metavar="FILE", help="save it as one web page")
    command.set_defaults(run=do.play_command)

    command = commands.add_parser("sweep", help="record a study, or continue one")
    command.add_argument("study", help=f"{', '.join(PLANS)}, or a FILE.py that defines plan")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_model_options(command)
    command.add_argument("--seeds", type=positive, metavar="N", help="play the first N seeds")
    command.add_argument("--workers", type=positive, metavar="N", help="episodes in play at once")
    command.add_argument("--reuse", nargs="+", default=[], metavar="DIR", help="runs to copy from")
    command.add_argument(
        "--freeze", action="store_true", help="print the cost, write the manifest, stop"
    )
    command.add_argument("--skip-gate", action="store_true", help="do not play the pilot first")
    command.set_defaults(run=do.sweep_command)

    command = commands.add_parser("stats", help="win rates, and the planned tests")
    command.add_argument("source", nargs="?", default="rot", help="a study, run folder or CSV file")
    command.add_argument("--json", action="store_true", help="print the report as JSON")
    command.add_argument("--csv", type=Path, metavar="DIR", help="export the tables to a folder")
    command.set_defaults(run=do.stats_command)

    command = commands.add_parser("verify", help="replay a run and compare it with its record")
    command.add_argument("source", nargs="?", help="a study or run folder (default: all shipped)")
    command.add_argument("--plan", metavar="FILE.py", help="where its own task or policy is")
    command.set_defaults(run=do.verify_command)

    command = commands.add_parser("audit", help="what your own agent's window loses, and needed")
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    command.add_argument("messages", type=Path, nargs="+", help="logs, or folders of them")
    command.add_argument("--budget", type=positive, required=True, metavar="N", **many)
    command.add_argument("--fact", default=[], metavar="TEXT", help="also follow this", **many)
    policy = "yours first, by name or as FILE.py:FUNCTION (evict pin mask ledger)"
    command.add_argument("--policy", metavar="NAME", help=policy, **many)
    command.add_argument("--slack", type=float, help="the share that each cut frees")
    command.add_argument("--objective", metavar="TEXT", help="some words of the user's request")
    picture = f"the cost of one ({PICTURE_TOKENS})"
    command.add_argument("--picture-tokens", type=positive, default=PICTURE_TOKENS, help=picture)
    strict = "exit with 1 if anything was lost, too big, never said, or not read"
    command.add_argument("--strict", action="store_true", help=strict)
    command.add_argument("--figure", type=Path, metavar="FILE.png", help="draw each value's life")
    command.add_argument("--reserve", type=int, default=0, help="tokens for the reply")
    ask = "a fact, a question for the model, and the answer if it is not the fact"
    command.add_argument("--ask", nargs="+", action="append", default=[], metavar="TEXT", help=ask)
    command.add_argument("--samples", type=positive, default=SAMPLES, help=f"of each ({SAMPLES})")
    add_model_options(command, default=None)
    command.add_argument("--json", action="store_true", help="print the audit as JSON")
    command.set_defaults(run=do.audit_command)

    command = commands.add_parser("cache", help="list the replies kept from in-process models")
    command.add_argument("--clear", action="store_true", help="remove them")
    command.set_defaults(run=do.cache_command)

    command = commands.add_parser("doctor", help="check the engine, tokenizer, data and widgets")
    command.set_defaults(run=do.doctor_command)
    return parser


def as_flags(message: str) -> str:
    """Rewrite the arguments in the library's advice, such as `model='reader'`, as flags."""

    def flags(arguments: re.Match[str]) -> str:
        pairs = re.findall(r"(\w+)='?([^',]*)", arguments[1])
        words = [f"--{name.replace('_', '-')} {value}" for name, value in pairs]
        return f"`{' '.join(word.removesuffix(' True') for word in words)}`"

    return re.sub(r"`(\w+=[^`]*)`", flags, message)


def say(message: object) -> None:
    print("doomrot:", *printable(as_flags(str(message))).split(), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack a user's letters
    parser = make_parser()
    args, unknown = parser.parse_known_args(argv)
    if args.run is do.lab_command:
        args.for_jupyter = unknown
    elif unknown:
        parser.error(f"unknown arguments: {' '.join(unknown)}")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda warning, *_, **__: say(warning)
            return args.run(args)
    except (KitError, OSError) as error:
        say(error)
        return 1
    except KeyboardInterrupt:
        print("doomrot: Stopped. A sweep continues when you run it again.", file=sys.stderr)
        return 130
