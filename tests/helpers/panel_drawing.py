"""Drawing the add-on's panels without a window."""

import bpy


def _subclasses(base):
    for each in base.__subclasses__():
        yield each
        yield from _subclasses(each)


def registered_panels():
    ours = (c for c in _subclasses(bpy.types.Panel) if c.__module__.startswith("visual_attention"))
    return [each for each in dict.fromkeys(ours) if "bl_rna" in vars(each)]


def draw_every_panel():
    """Each into a layout of Blender's own, borrowed from a menu. Returns how many were drawn."""
    layout, drawn = bpy.context.window_manager.popmenu_begin__internal("").layout, 0
    area = max(bpy.context.window.screen.areas, key=lambda each: each.type == "VIEW_3D")
    region = next(each for each in area.regions if each.type == "UI")
    with bpy.context.temp_override(area=area, region=region):
        for panel in registered_panels():
            if hasattr(panel, "poll") and not panel.poll(bpy.context):
                continue
            # Only Blender can make an instance of a panel, so a plain class takes its methods.
            members = {
                name: value
                for base in reversed(panel.__mro__)
                if base.__module__.startswith(("visual_attention", "bl_ui"))
                for name, value in vars(base).items()
                if not name.startswith("__")
            }
            instance = type(panel.__name__, (), members | {"layout": layout.column()})()
            for method in ("draw_header", "draw_header_preset", "draw"):
                getattr(instance, method, lambda _: None)(bpy.context)
            drawn += 1
    return drawn
