# pyright: reportInvalidTypeForm=false
"""A character's settings."""

from bpy.props import FloatProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Collection, Context, Object, PropertyGroup

from ..rig import detect, skin
from . import bone_mapping, take_range
from .cue import LIDS, PARTS, CueSettings
from .declare import (
    angle,
    choice,
    collection,
    edited,
    factor,
    number,
    owner_of,
    pointer,
    record,
    setting,
    switch,
    text,
    vector,
)
from .look import (
    BlinkGap,
    BlinkSettings,
    DelayRecord,
    GestureSettings,
    KeptLookSettings,
    NamedTarget,
    RetakeRecord,
)

FORMAT = 3  # Raise it, and migrate, when a saved value changes its meaning.

# By session_uid. Reading every object's for each new character would make adding a crowd quadratic.
known_seeds: dict[int, int | None] = {}


def _seed_set(stored: "CharacterSettings", context: Context) -> None:
    known_seeds.pop(stored.id_data.session_uid, None)
    edited(stored, context)


def _head_chosen(stored: "CharacterSettings", _context: Context) -> None:
    """The face is kept in the head bone's space, so all of it is found again for a new head."""
    armature = owner_of(stored)
    if 0 < stored.format <= FORMAT and stored.head_bone in armature.pose.bones:
        meshes = skin.meshes_of(armature)
        found = detect.find(armature, meshes, stored.head_bone)
        bone_mapping.store_found(armature, found, meshes)
    armature.update_tag()


def _eyeball_chosen(stored: "CharacterSettings", context: Context) -> None:
    bone_mapping.store_eye_sights(owner_of(stored))
    edited(stored, context)


def _lid_chosen(stored: "CharacterSettings", context: Context) -> None:
    if 0 < stored.format <= FORMAT:
        bone_mapping.measure_lids(owner_of(stored))
    edited(stored, context)


def _loop_switched(stored: "CharacterSettings", context: Context) -> None:
    for scene in owner_of(stored).users_scene if stored.loop else ():
        take_range.forget(scene)
    edited(stored, context)


class ShapeKeySettings(PropertyGroup):
    mesh: pointer("Mesh", "The object that has the shape key", Object)
    key: text("Shape Key", "The shape key's name")
    motion: choice(
        "Motion",
        "What the shape key does",
        ("BLINK", "Blink", "Closes the lid"),
        ("UP", "Look Up", "Turns the eye up"),
        ("DOWN", "Look Down", "Turns the eye down"),
        ("LEFT", "Look Left", "Turns the eye to the character's left"),
        ("RIGHT", "Look Right", "Turns the eye to the character's right"),
        ("BROW", "Lift Brow", "Lifts a brow, on a stress or in surprise"),
    )


class CharacterSettings(PropertyGroup):
    format: record(IntProperty)  # 0 on an object that is not a character.
    identity: record(StringProperty)  # A copy has the same one, which is how it is noticed.
    lock: record(StringProperty)  # The approved frames; see `recordings.py`.
    lock_targets: collection(NamedTarget)
    saved_inputs: record(StringProperty)  # For these three, see `live/saved_takes.py`.
    saved_take: record(StringProperty)
    saved_targets: collection(NamedTarget)
    speech_sources: record(StringProperty)  # See `read/speech_sources.py`.
    doubt: record(StringProperty)
    head_rest: record(FloatVectorProperty, size=4)  # How the head bone lay when the face was set.

    seed: setting(IntProperty, "Seed", "The same seed gives the same take", min=0, update=_seed_set)
    influence: factor("Influence", "How much of the gaze is applied", 1)
    speaking: factor("Speaking", "From 0.5 up, others turn to listen", 0)
    stress: factor("Stress", "Each peak in its keys is an accent, while the character speaks", 0)
    variation: factor("Variation", "How far the seed may bend speeds and rates, for crowds", 0)
    start_settled: switch("Start Settled", "Be on the first look when the shot opens", True)
    loop: switch("Loop", "Make the last frame of the range equal the first", update=_loop_switched)

    fov_horizontal: angle("Horizontal View", "The field of view from side to side", 190, 1, 360)
    fov_vertical: angle("Vertical View", "The field of view from top to bottom", 90, 1, 180)
    max_distance: number(
        "Distance",
        "Nothing further away is noticed. A new character's is scaled to its height",
        25,
        0,
        1e9,
        subtype="DISTANCE",
    )
    perceives: pointer("Limit To", "Perceive only what is in this collection", Collection)
    size_weight: factor("Size", "How much large, near things draw the eye", 1, 4)
    color_weight: factor("Color", "How much bright, vivid things draw the eye", 1, 4)
    motion_weight: factor("Motion", "At 1, anything that moves outranks all that is still", 1)
    use_textures: switch("Textures", "Take color from images and color attributes too", True)
    use_occlusion: switch("Occlusion", "See nothing through walls", True)
    avoid_camera: switch("Avoid Camera", "Never rest the gaze near the active camera")
    camera_angle: angle("Camera Angle", "How far from the camera the gaze stays", 15, 1, 45)

    static_rate: number("Static Rate", "How fast a still thing becomes known", 0.25, 0.001, 100)
    moving_rate: number("Moving Rate", "How fast a moving thing becomes known", 0.125, 0.001, 100)
    memory_span: number(
        "Memory", "Seconds until a thing is worth another look. At 0, never", 20, 0, 3600
    )
    reaction_time: number("Reaction", "Seconds before a new thing is looked at", 0.19, 0, 5)
    sweep: factor("Sweep", "Take dull things in order of place, not of salience", 1)
    use_walking: switch("Walking", "Watch the path while the body travels", True)
    use_conversation: switch("Conversation", "Turn to whoever speaks", True)
    earshot: number(
        "Earshot",
        "How far off a speaker still draws this character. A new one's is scaled to its height",
        4,
        0,
        1e9,
        subtype="DISTANCE",
    )
    eye_contact: factor(
        "Eye Contact", "At 0 it avoids a partner's eyes, and at 1 never leaves them", 0.5
    )
    nodding: factor("Nodding", "How much it nods while it listens", 1, 2)
    use_sounds: switch("Sounds", "Turn to a sound, seen or not", True)
    follow_gaze: factor(
        "Follow Gaze", "The chance of following a neighbour who turns to something", 0
    )
    use_hand_eye: switch("Eyes Lead Hands", "Look at what a hand is about to take or touch")
    use_riding: switch("Riding", "Judge motion against whatever carries the character", True)
    rides: pointer("Rides", "The vehicle. Empty: found from a parent or a constraint", Object)
    is_driver: switch("Driver", "On a vehicle, watch the road as a walker watches the path")

    object_speed: number("Object Speed", "How fast the head turns to an object", 1, 0.1, 5)
    idle_speed_min: angle("Idle Speed Min", "The slowest daydream jump, each second", 25, 1, 720)
    idle_speed_max: angle("Idle Speed Max", "The fastest daydream jump, each second", 45, 1, 720)
    restlessness: number("Restlessness", "How often a daydream jumps", 1, 0.05, 5)
    use_human_turns: switch("Human Turns", "Time and shape turns as people do", True)
    chest_amount: factor("Chest", "How much the chest joins in wide looks", 0.6)
    acting: factor("Acting", "How much of the head's own nods and tilt is kept on top", 1)
    keep_pose: factor(
        "Keep Pose",
        "How much of the head's animated pose rides on top of a look, with the eyes on target",
        0,
    )
    drift: factor("Drift", "How much the head wanders while it holds a look", 1, 4)
    anticipation: factor("Anticipation", "How far the head winds up before a turn", 0)
    overshoot: factor("Overshoot", "How far the head swings past at the end of a turn", 0)
    holding: factor("Holding", "The head follows in jumps and holds between, as a bird's does", 0)
    expression: factor("Expression", "The size of automatic accents, nods, tilts and brows", 1, 2)
    yaw_limit: angle("Turn Limit", "How far neck and head turn to each side", 75, 0, 120)
    pitch_up_limit: angle("Up Limit", "How far neck and head tip back", 50, 0, 85)
    pitch_down_limit: angle("Down Limit", "How far neck and head bow", 55, 0, 85)
    roll_limit: angle("Tilt Limit", "How far neck and head tilt sideways", 35, 0, 85)

    parts: choice("Look With", "What turns", *PARTS)
    eye_speed: number("Eye Speed", "The speed of saccades; 1 is true to life", 0.7, 0.1, 2)
    eye_limit: angle("Eye Limit", "How far the eyes turn in the head", 35, 1, 60)
    darts: factor("Darts", "How much the eyes flit about within what they look at", 1, 3)
    blink_rate: number("Blinks", "Blinks a minute, at rest", 17, 0, 60)
    droop: factor("Droop", "How far the lids hang between blinks", 0)
    lids: number("Lids", LIDS, 0, -1, 1, subtype="FACTOR")

    head_bone: text(
        "Head",
        "The bone that carries the face. Choosing another finds the rest again",
        update=_head_chosen,
    )
    neck_bone: text("Neck", "The lowest neck bone. Without one, the head turns alone")
    chest_bone: text("Chest", "The bone that joins in wide looks")
    left_eye_bone: text("Left Eye", "The bone that turns the character's left eye")
    right_eye_bone: text("Right Eye", "The bone that turns the character's right eye")
    left_eye_object: pointer(
        "Left Eyeball", "An object to turn, if there is no bone", Object, update=_eyeball_chosen
    )
    right_eye_object: pointer(
        "Right Eyeball", "An object to turn, if there is no bone", Object, update=_eyeball_chosen
    )
    left_eye_sight: record(FloatVectorProperty)  # In that object's space.
    right_eye_sight: record(FloatVectorProperty)
    measured: record(StringProperty)  # What the controls do; see `rig.model.Measured`.
    left_lid_bone: text("Left Lid", "The bone that shuts the left eye", update=_lid_chosen)
    right_lid_bone: text("Right Lid", "The bone that shuts the right eye", update=_lid_chosen)
    left_brow_bone: text("Left Brow", "The bone to lift. With none chosen, brows are found by name")
    right_brow_bone: text(
        "Right Brow", "The bone to lift. With none chosen, brows are found by name"
    )
    body: pointer(
        "Body", "Another armature of this person, which has the same neck and head", Object
    )
    measured_face: record(StringProperty)  # See `rig.lid_model.MeasuredFace`.
    face_forward: vector("Face Forward", "Where the face points, in the head bone's space")
    face_up: vector("Face Up", "Toward the top of the head, in the head bone's space")
    eye_offset: vector("Eye Offset", "From the head joint to the eyes, in skeleton sizes")
    stature: number(
        "Height", "The character's height, in skeleton sizes", 1, 1e-3, 1e6, keyable=False
    )
    bulk: record(FloatProperty, default=0.05)
    shape_keys: collection(ShapeKeySettings)
    active_shape_key: record(IntProperty, name="Active Shape Key")

    last_note_id: record(IntProperty)
    cues: collection(CueSettings)
    active_cue: record(IntProperty, name="Active Cue")
    kept_looks: collection(KeptLookSettings)
    blinks: collection(BlinkSettings)
    blink_gaps: collection(BlinkGap)
    gestures: collection(GestureSettings)
    retakes: collection(RetakeRecord)
    delays: collection(DelayRecord)
