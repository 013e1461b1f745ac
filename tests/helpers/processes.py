"""Running Blender, and the command, in other processes."""

import io
import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

from visual_attention.cli import arguments
from visual_attention.cli.console import Console

needs_wheel = pytest.mark.skipif(
    bool(bpy.app.binary_path), reason="needs the bpy wheel, and this is a real Blender"
)


def run(*command, check=True, cwd=None, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        timeout=600,
    )
    assert not (check and done.returncode), f"{done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def bare_blender(code, **environment):
    """Run Python in a new Blender of this version, with none of our code loaded."""
    flags = ["--background", "--factory-startup", "--python-exit-code", "1", "--python-expr"]
    start = [bpy.app.binary_path, *flags] if bpy.app.binary_path else [sys.executable, "-c"]
    return run(*start, code, **environment)


def visual_attention(*arguments, check=True):
    return run(Path(sys.executable).with_name("visual-attention"), *arguments, check=check)


def command(*words):
    """Run a command in this process, which is quicker. Returns its results and its messages."""
    options, console = arguments.parse(list(map(str, words))), Console(io.StringIO(), io.StringIO())
    options.run(options, console)
    return console.results.getvalue(), console.messages.getvalue()


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path
