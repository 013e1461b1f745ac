# pyright: reportInvalidTypeForm=false
"""How an object or a collection is perceived."""

from bpy.types import PropertyGroup

from .declare import number, switch, text, vector


class PerceivableSettings(PropertyGroup):
    is_tagged: switch(
        "Perceivable",
        "Characters notice this. A collection's members share its settings, unless tagged too",
    )
    importance: number(
        "Importance",
        "Multiplies salience. At 0 it is ignored. Blender cannot key a collection's",
        1,
        0,
        1000,
        soft_max=5,
    )
    use_color: switch("Override Color", "Judge it by this color, not by its materials")
    color: vector(
        "Color", "The color that it is judged by", (1, 0, 0), subtype="COLOR", min=0, max=1
    )
    use_point: switch(
        "Look-At Point", "Look at this point, not at the middle. Its instances are then one thing"
    )
    point: vector("Point", "In the space of the object, or of the bone", subtype="TRANSLATION")
    bone: text("Bone", "The bone to look at, in place of the face")
    never_tires: switch("Never Tires of It", "It stays the subject, as a ball does in a rally")
    as_one: switch("As One Thing", "Treat the whole collection, or all its instances, as one thing")
    use_instances: switch("Instances", "The tag also reaches the instances of it, or in it", True)
    see_through: switch("See-Through", "It blocks nobody's sight, whatever its material")
