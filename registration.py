"""Everything that the add-on adds to Blender, in order."""

import atexit

import bpy

from . import cli, operators, panels
from .panels import viewport
from .scene.live import handlers
from .scene.properties import library_overrides, override_backup, settings

_MODULES = (
    settings,
    library_overrides,
    handlers,
    override_backup,
    operators,
    panels,
    viewport,
    cli,
)
_registered = []


def register() -> None:
    """Calling it twice is harmless."""
    for module in _MODULES[len(_registered) :]:
        module.register()
        _registered.append(module)
    # Blender as a Python module hangs on exit while classes are still registered. The program
    # itself has freed them by the time that Python ends.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    while _registered:
        _registered.pop().unregister()
