"""The figures of docs/performance.md: python tools/benchmarks/run.py

Each row runs in a process of its own, so that its peak memory is its own. Name rows to run only
those. It exits with 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import bakes
import bpy
import edits
import sizes
from timing import peak_megabytes

import visual_attention

ROWS = {
    row.__name__: row
    for row in (
        *(edits.edit_plain, edits.edit_rigify, edits.edit_crowd, edits.unrelated),
        *(bakes.shot, bakes.rigify, bakes.crowd, bakes.removal, bakes.heavy, bakes.playback),
        bakes.given_head,
        *(sizes.scaling, sizes.adding, sizes.thousand, sizes.scatter, sizes.rig_set_up),
        *(sizes.copies, sizes.capture, sizes.inserting, sizes.clips),
    )
}


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--row"]:
        visual_attention.register()
        Path(arguments[2]).write_text(json.dumps([ROWS[arguments[1]](), peak_megabytes()]))
        return 0
    missed = False
    print(f"Blender {bpy.app.version_string}\n{'':44} figure  target  peak MB")
    for name in arguments or ROWS:
        with tempfile.NamedTemporaryFile("r") as file:
            command = [sys.executable, __file__, "--row", name, file.name]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            rows, peak = json.load(file)
        for what, figure, target, remark in rows:
            missed |= figure > target
            verdict = "MISSED " * (figure > target)
            print(f"{what:42} {figure:8.3f} {target:7g} {peak:8.0f}  {verdict}{remark}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
