"""Adding and removing sounds."""

from .. import api
from ..scene.properties import settings
from .base import OUT_OF_EDIT_MODE, Command
from .context import selection
from .context.selection import Context


class AddSound(Command):
    """Add a sound on this frame, from the selected object, or else from the 3D cursor"""

    bl_idname = "attention.add_sound"
    bl_label = "Add Sound"
    needs = (OUT_OF_EDIT_MODE,)

    def run(self, context: Context) -> None:
        scene, obj = context.scene, context.view_layer.objects.active
        is_source = obj and obj.select_get() and not selection.character_if_any(context)
        source = obj if obj and is_source else scene.cursor.location[:]
        api.add_sound(source, scene.frame_current, scene=scene)


def _has_sounds(context: Context) -> bool:
    return bool(settings.sounds(context.scene))


class RemoveSound(Command):
    """Remove the selected sound"""

    bl_idname = "attention.remove_sound"
    bl_label = "Remove Sound"
    needs = ((_has_sounds, "Select a sound in the list"),)

    def run(self, context: Context) -> None:
        api.remove_sound(settings.scene_settings(context.scene).active_sound, context.scene)
