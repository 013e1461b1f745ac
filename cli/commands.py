"""The commands. Their docstrings are their help."""

import json
from argparse import Namespace

import bpy
from bpy.types import SpaceView3D

from .. import api
from ..api import clips
from ..demos import catalogue, video
from ..scene.bake.clips import Clip
from . import clip_choice, files, losses, scene_setup
from .console import Console
from .source import Source


def demo(options: Namespace, console: Console) -> None:
    """Build a demo, bake it, and save a .blend and a video."""
    options.output.mkdir(parents=True, exist_ok=True)
    for name in [options.name] if options.name else catalogue.DEMOS:
        console.say(f"Building {name}")
        files.start_empty()
        blank, scene = files.open_scene(), catalogue.build(name)
        # With no other scene, the file opens on this one.
        bpy.data.scenes.remove(blank)
        _look_through_camera()
        console.follow(f"Baking {name}", api.bake_in_steps(api.characters_in(scene)))
        files.write(blend := options.output / f"{name}.blend")
        console.result(blend)
        movie = blend.with_suffix(".mp4")
        console.follow(f"Rendering {name}", video.render_in_steps(scene, movie))
        console.result(movie)


def _look_through_camera() -> None:
    for space in (area.spaces.active for screen in bpy.data.screens for area in screen.areas):
        if isinstance(space, SpaceView3D):
            space.region_3d.view_perspective = "CAMERA"


def bake(options: Namespace, console: Console) -> None:
    """Bake the gaze in a file to keyframes."""
    if not (options.output or options.overwrite):
        raise api.AttentionError("No output was given. Add -o OUT, or --overwrite.")
    output = options.output or options.file
    files.check_input(options.file)
    files.check_output(output)
    if output.exists() and output.samefile(options.file) and not options.overwrite:
        raise api.AttentionError(
            f"'{output}' is the input. Choose another output, or add --overwrite."
        )
    rigs, warnings = scene_setup.prepare(options)
    files.check_spared(output, source := Source.of(options.file))
    scene, options.output, is_export = files.open_scene(), output, output.suffix.lower() != ".blend"
    with_shot, wanted = clip_choice.chosen(options, scene, rigs)
    warnings += [] if wanted or options.shot else losses.of_clips(scene, output)
    given = {"tolerance_degrees": options.tolerance, "discard_edits": options.discard_edits}
    baked: list[Clip] = []

    def bake_shot(mode: str) -> None:
        steps = api.bake_in_steps(rigs, mode=mode, target_empty=options.target_empty, **given)
        console.follow("Baking", steps)

    if with_shot and is_export:
        bake_shot("ACTION" if wanted else options.mode)
        baked += [clip_choice.as_it_plays(scene, rigs, output.stem)] if wanted else []
    if wanted:
        api.remove_bake(rigs)
        steps = clips.bake_each(rigs, wanted, options.loop or None, baked, **given)
        console.follow(f"Baking {len(wanted)} clips" if wanted[1:] else "Baking", steps)
    if not is_export:
        bake_shot(options.mode)
    console.say(f"Writing {output}")
    warnings += _problems()  # An export changes the scene, so they are asked for before it.
    if baked and is_export:
        api.remove_character(rigs)
    warnings += files.write(output, source, baked)
    _warn(console, warnings)
    console.result(output)


def looks(options: Namespace, console: Console) -> None:
    """Print who looks at what, when and why, as JSON."""
    files.check_input(options.file)
    rigs, warnings = scene_setup.prepare(options)
    scene = files.open_scene()
    console.follow("Looking", api.solve_in_steps(scene))
    report = {
        "fps": scene.render.fps / scene.render.fps_base,
        "start": scene.frame_start,
        "end": scene.frame_end,
        "characters": [
            {"name": rig.name, "looks": [_described(look) for look in api.looks(rig)]}
            for rig in rigs
        ],
    }
    _warn(console, warnings + _problems())
    console.result(json.dumps(report, indent=2))


def _described(look: api.Look) -> dict[str, str | int | None]:
    return {**vars(look), "target": look.target.name if look.target else None}


def _problems() -> list[str]:
    return [problem.message for problem in api.problems()]


def _warn(console: Console, warnings: list[str]) -> None:
    """Warnings wait until the work is done, so that a failure is a single line."""
    for warning in warnings:
        console.warn(warning)
    if bpy.app.autoexec_fail:
        console.warn("The file's scripts were not run. If you trust it, add --allow-scripts.")
