"""Small control rigs of the kinds that riggers make, built on `skeletons.human`."""

import bpy
from mathutils import Matrix, Vector

import skeletons
from measure import ball, empty, scene


def add_bones(armature, *rows, deform=False):
    """Rows of (name, parent, head, tail). One that has the name already is redrawn."""
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for name, parent, head, tail in rows:
        if not (bone := bones.get(name)):
            bone = bones.new(name)
            bone.use_deform = deform
        bone.head, bone.tail, bone.parent = head, tail, bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")


def constrain(armature, bone, kind, target, **values):
    """`target` is an object, or a bone of the same armature."""
    constraint = armature.pose.bones[bone].constraints.new(kind)
    if isinstance(target, str):
        constraint.target, constraint.subtarget = armature, target
    else:
        constraint.target = target
    for name, value in values.items():
        setattr(constraint, name, value)
    return constraint


def attach(obj, armature, bone):
    """Parent it to the bone where it is, as Ctrl P does."""
    rest = armature.data.bones[bone]
    obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", bone
    tail = armature.matrix_world @ rest.matrix_local @ Matrix.Translation((0, rest.length, 0))
    obj.matrix_parent_inverse = tail.inverted()
    return obj


def eye_place(side):
    return Vector((0.03 if side == "L" else -0.03, -0.08, 1.67))


def human(eyes=True):
    """Its eye bones point ahead, and it has two neck bones."""
    armature = skeletons.human(eyes)
    rows = [
        ("neck", "chest", (0, 0, 1.5), (0, 0, 1.55)),
        ("neck2", "neck", (0, 0, 1.55), (0, 0, 1.6)),
        ("head", "neck2", (0, 0, 1.6), (0, 0, 1.75)),
    ]
    for side in "LR" * eyes:
        place = eye_place(side)
        rows.append((f"eye.{side}", "head", place, place + Vector((0, -0.02, 0))))
    add_bones(armature, *rows, deform=True)
    return armature


def _with_head_control():
    armature = human()
    add_bones(armature, ("c_skull", "chest", (0, 0, 1.6), (0, 0, 1.75)))
    constrain(armature, "head", "COPY_ROTATION", "c_skull")
    return armature


def neck_on_ik():
    armature = _with_head_control()
    constrain(armature, "neck2", "IK", "c_skull", chain_count=2)
    return armature


def neck_on_a_spline():
    armature = _with_head_control()
    curve = bpy.data.objects.new("Neck Curve", bpy.data.curves.new("Neck Curve", "CURVE"))
    curve.data.dimensions = "3D"
    scene().collection.objects.link(curve)
    points = curve.data.splines.new("POLY").points
    points.add(2)
    for index, (height, bone) in enumerate([(1.5, "chest"), (1.53, "chest"), (1.6, "c_skull")]):
        points[index].co = (0, 0, height, 1)
        hook = curve.modifiers.new("Hook", "HOOK")
        hook.object, hook.subtarget = armature, bone
        hook.matrix_inverse = armature.data.bones[bone].matrix_local.inverted()
        hook.vertex_indices_set([index])
    constrain(armature, "neck2", "SPLINE_IK", curve, chain_count=2)
    return armature


def head_on_a_target():
    armature = human()
    add_bones(armature, ("aim", "hips", (0, -0.6, 1.6), (0, -0.7, 1.6)))
    constrain(armature, "head", "DAMPED_TRACK", "aim", track_axis="TRACK_Z")
    return armature


def head_on_ik_to_its_nose():
    armature = human()
    nose = (0, -0.15, 1.6)
    add_bones(armature, ("head", "neck2", (0, 0, 1.6), nose), ("aim", "hips", nose, (0, -0.2, 1.6)))
    constrain(armature, "head", "IK", "aim", chain_count=3)
    return armature


def hidden_fk_with_a_hinge():
    """Every bone is left deforming."""
    armature = human()
    for name, parent in (("neck", "chest"), ("neck2", "FK-neck"), ("head", "HNG-head")):
        bone = armature.data.bones[name]
        place = bone.head_local.copy(), bone.tail_local.copy()
        hinge = [("HNG-head", "", *place)] if name == "head" else []
        add_bones(armature, *hinge, (f"FK-{name}", parent, *place), deform=True)
        constrain(armature, name, "COPY_TRANSFORMS", f"FK-{name}")
    constrain(armature, "HNG-head", "COPY_LOCATION", "FK-neck2", head_tail=1)
    hidden = armature.data.collections.new("FK")
    hidden.is_visible = False
    for bone in (each for each in armature.data.bones if each.name.startswith("FK")):
        hidden.assign(bone)
    return armature


def nameless_controls():
    """A second chain that the deforming one copies, and a tweak bone between the two."""
    armature = human()
    parent = "hips"
    for number, name in enumerate(["spine", "chest", "neck", "neck2", "head"]):
        bone, control = armature.data.bones[name], f"k{number}"
        place = bone.head_local.copy(), bone.tail_local.copy()
        add_bones(armature, (control, parent, *place), (f"{name}_tweak", control, *place))
        constrain(armature, name, "COPY_TRANSFORMS", f"{name}_tweak")
        parent = control
    return armature


def eyes_on_one_bone():
    armature = human()
    add_bones(armature, ("look", "head", (0, -0.4, 1.67), (0, -0.5, 1.67)))
    for side in "LR":
        constrain(armature, f"eye.{side}", "DAMPED_TRACK", "look")
    return armature


def eyes_on_an_empty(on_head=False):
    armature, target = human(), empty((0, -0.8, 1.67), "Look")
    for side in "LR":
        constrain(armature, f"eye.{side}", "DAMPED_TRACK", target)
    if on_head:
        target.rotation_mode = "QUATERNION"
        attach(target, armature, "head")
    return armature


def eyes_on_an_empty_on_the_head():
    return eyes_on_an_empty(on_head=True)


def eyes_on_a_slider():
    armature = human()
    add_bones(armature, ("pad", "hips", (0.4, 0, 1.7), (0.4, 0, 1.75)))
    for side in "LR":
        mapping = constrain(armature, f"eye.{side}", "TRANSFORM", "pad", map_to="ROTATION")
        mapping.target_space = mapping.owner_space = "LOCAL"
        mapping.use_motion_extrapolate = True
        mapping.from_max_x = mapping.from_max_y = 0.05
        mapping.map_to_z_from, mapping.map_to_x_from = "X", "Y"
        mapping.to_max_z_rot = mapping.to_max_x_rot = 0.6
    return armature


def eyes_on_drivers():
    armature = human()
    add_bones(armature, ("pad", "hips", (0.4, 0, 1.7), (0.4, 0, 1.75)))
    for side in "LR":
        armature.pose.bones[f"eye.{side}"].rotation_mode = "XYZ"
        for turn, slide in ((2, 0), (0, 1)):
            driver = armature.pose.bones[f"eye.{side}"].driver_add("rotation_euler", turn).driver
            target = driver.variables.new().targets[0]
            target.id, target.data_path = armature, f'pose.bones["pad"].location[{slide}]'
            driver.expression = "var * 12"
    return armature


def one_eye_that_copies_the_other():
    armature = human()
    constrain(armature, "eye.R", "COPY_ROTATION", "eye.L")
    return armature


def eyes_that_copy_a_control():
    armature = human()
    add_bones(armature, ("both", "head", (0, -0.1, 1.7), (0, -0.15, 1.7)))
    for side in "LR":
        constrain(armature, f"eye.{side}", "COPY_ROTATION", "both")
    return armature


def eyeballs(names=("Eye.L", "Eye.R")):
    armature = human(eyes=False)
    for side, name in zip("LR", names, strict=True):
        attach(ball(eye_place(side), name, 0.012), armature, "head")
    return armature


def nameless_eyeballs():
    armature = eyeballs(("Sphere", "Sphere.001"))
    for eyeball in armature.children:
        eyeball.rotation_mode = "QUATERNION"
    return armature


def eyeballs_on_an_empty():
    armature, target = eyeballs(), empty((0, -0.8, 1.67), "Look")
    for eyeball in armature.children:
        track = eyeball.constraints.new("DAMPED_TRACK")
        track.target, track.track_axis = target, "TRACK_NEGATIVE_Y"
    return armature


def one_eye():
    armature = human(eyes=False)
    add_bones(armature, ("eye", "head", (0, -0.08, 1.67), (0, -0.1, 1.67)), deform=True)
    return armature
