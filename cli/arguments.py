"""The commands' flags."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import api
from ..api.bakes import MODES
from ..demos.catalogue import DEMOS
from . import commands

_DEFAULTS = (
    "A file with no character gets one on each armature. If nothing in it is tagged either, they "
    "notice each other and every visible object that is not part of a character. Each clip of a "
    "glTF or FBX file is baked over its own length, or 1 to 250 if nothing in it moves."
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise api.AttentionError(f"{message}. See '{self.prog} --help'.")


def parse(argv: Sequence[str]) -> Namespace:
    parser = _Parser(prog="visual-attention", description="Gaze for rigged characters.")
    choices = parser.add_subparsers(required=True, metavar="{demo,bake,looks}")

    def command(run: Callable[..., None], epilog: str) -> ArgumentParser:
        added = choices.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, epilog=epilog
        )
        added.set_defaults(run=run)
        added.add_argument("--verbose", action="store_true", help="show Blender's own output")
        return added

    _add_demo_flags(command(commands.demo, f"Demos: {', '.join(DEMOS)}."))
    _add_scene_flags(bake := command(commands.bake, _DEFAULTS))
    _add_bake_flags(bake)
    _add_scene_flags(command(commands.looks, _DEFAULTS))
    return parser.parse_args(argv)


def _add_demo_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", choices=DEMOS, metavar="NAME", help="without it, every demo")
    add("-o", "--output", type=Path, default="out", metavar="FOLDER", help="default: out")


def _add_scene_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    flatten: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "NAME"}
    add("file", type=Path, metavar="FILE", help="a .blend, .glb, .gltf or .fbx file")
    add("--character", **flatten, help="work on these armatures only")
    add("--perceivable", **flatten, help="tag these objects or collections; * is a wildcard")
    add("--preset", help="such as NATURAL, which new characters get, or CLASSIC")
    add(
        "--eyes-only",
        action="store_true",
        help="keep the head's own animation, and add the eyes and blinks that go with it",
    )
    add("--seed", type=int, help="the first character's seed; the others count up from it")
    add("--start", type=_whole(0, 1048574), metavar="FRAME", help="set the scene's first frame")
    add("--end", type=_whole(0, 1048574), metavar="FRAME", help="set the scene's last frame")
    add("--loop", action="store_true", help="make the gaze on the last frame equal the first")
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any setting of the characters, such as max_distance=30 or head_bone=Skull",
    )
    add(
        "--fps",
        type=_whole(1, 240),
        help="the rate to read glTF at; default: 24, or its clips' own",
    )
    add("--allow-scripts", action="store_true", help="run a .blend's scripts and Python drivers")


def _add_bake_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="OUT", help="a .blend, .glb, .gltf or .fbx file")
    add("--overwrite", action="store_true", help="let OUT be FILE itself, which is the default")
    add(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="DEGREES",
        help="use fewer keys, staying within this angle; default: a key on every frame",
    )
    add(
        "--mode",
        type=str.upper,
        choices=MODES,
        default="ACTION",
        help="bake into a copy of the action, which is the default, or an additive strip",
    )
    add(
        "--clip",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="only these clips; * is a wildcard. By default, all that the file has",
    )
    add("--shot", action="store_true", help="only the scene as it plays, and no other clips")
    add("--target-empty", action="store_true", help="add an empty that follows each gaze target")
    add("--discard-edits", action="store_true", help="drop the polish on an earlier bake's keys")


def _whole(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"'{text}' is not a whole number from {low} to {high}")
        return int(text)

    return convert


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"'{text}' is not of the form NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
