# pyright: reportInvalidTypeForm=false
"""Loading a demo."""

from bpy.props import EnumProperty

from ..demos import catalogue
from ..scene.read import index
from .base import OBJECT_MODE, Command
from .context.selection import Context


class LoadDemo(Command):
    """Build a demo in a new scene, and switch to it. Your own scene is left as it is"""

    bl_idname = "attention.load_demo"
    bl_label = "Load Demo"
    needs = (OBJECT_MODE,)
    demo: EnumProperty(
        name="Demo",
        description="The demo to build",
        items=[(name, demo.title, demo.description) for name, demo in catalogue.DEMOS.items()],
    )

    def run(self, context: Context) -> None:
        scene = catalogue.build(self.demo)
        layer, star = scene.view_layers[0], index.characters(scene)[0]
        layer.update()
        layer.objects.active = star
        star.select_set(True, view_layer=layer)
        if context.window:
            context.window.scene = scene
        space = context.space_data
        if space and space.type == "VIEW_3D":
            space.region_3d.view_perspective = "CAMERA"
