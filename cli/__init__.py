"""The `visual-attention` command, which Blender also runs as `--command visual_attention`."""

import sys
from collections.abc import Sequence

import bpy

from .. import api
from .. import register as register_add_on
from . import arguments, console

_handles = []


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. It keeps the process's standard output."""
    try:
        options = arguments.parse(sys.argv[1:] if argv is None else argv)
    except api.AttentionError as error:
        return _fail(error, 2)
    try:
        with console.take_over(options.verbose) as streams:
            register_add_on()
            options.run(options, streams)
    except (api.AttentionError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    return 0


def _fail(reason: object, code: int) -> int:
    print("visual-attention: error:", *str(reason).splitlines(), file=sys.stderr)
    return code


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("visual_attention", main))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
