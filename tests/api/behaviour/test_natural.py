"""What the NATURAL preset adds to the classic model."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from measure import (
    GREY,
    Sight,
    around,
    ball,
    box,
    busy_set,
    faced,
    frames,
    interpolate,
    key,
    matrix,
    misses,
    over,
    own_curves,
    place_of,
    play_body_action,
    reopen,
    scatter,
    scene,
    seen,
    steps,
    viewer,
)
from support import import_rig, shared_module
from visual_attention import api
from visual_attention.demos import catalogue

pytestmark = pytest.mark.model

ROCKETBOX = "rocketbox_female_facial.fbx"


def test_head_turns_are_like_peoples_and_go_on_for_ten_minutes(monkeypatch):
    head_turns = shared_module("human/head_turns.py", monkeypatch)
    armature = viewer(end=14400)
    bpy.data.objects.remove(armature.children[0])
    scatter(12, seed=1)
    rows = head_turns.compare(
        head_turns.find_turns(over(frames(), Sight.of(armature).direction), 24)
    )
    assert len(rows) == 16
    assert min(row.count for row in rows) >= 30
    assert sum(row.inside for row in rows) >= 14
    for minute in (4, 9):
        looks = [e for e in api.looks(armature) if e.target and e.start // 1440 == minute]
        assert len(looks) > 5


def rocketbox(end):
    armature, truth = import_rig(ROCKETBOX)
    scene().frame_start, scene().frame_end = 1, end
    api.add_character(armature, seed=1)
    eyes = [Sight(armature, n, Vector(f), Vector()) for n, f in truth["eye_forward_in_eye"].items()]
    return armature, eyes


@pytest.mark.parametrize("rig", ["mannequin", "rocketbox"])
def test_both_eyes_stay_on_a_cue_while_body_and_head_move(rig):
    if rig == "mannequin":
        armature, spine, head = viewer(), "spine", "head"
        eyes = [Sight.of(armature, f"eye.{side}") for side in "LR"]
    else:
        (armature, eyes), spine, head = rocketbox(96), "Bip01 Spine1", "Bip01 Head"
    for name, turn in ((spine, (1, 0.15, 0.1, 0.05)), (head, (1, 0.08, 0.05, -0.1))):
        bone = armature.pose.bones[name]
        bone.rotation_mode = "QUATERNION"
        for frame in range(1, 97, 8):
            key(
                bone,
                "rotation_quaternion",
                **{f"f{frame}": turn if frame % 16 == 1 else (1, 0, 0, 0)},
            )
    cup = ball(around(35, 0.8, 1.45), radius=0.05)
    api.add_cue(armature, cup, 30, 90)
    assert over(range(30, 91), lambda: [eye.miss(cup) for eye in eyes]).max() < 2


def test_the_eyes_arrive_before_the_head_and_the_chest_joins_a_wide_look():
    armature = viewer(end=200)
    api.add_cue(armature, None, 1, 20)
    api.add_cue(armature, around(30), 70, 90)
    api.add_cue(armature, around(-85), 160, 200)
    eye, head = (
        misses(Sight.of(armature, b), around(30), range(40, 90)) for b in ("eye.L", "head")
    )
    assert np.argmax(eye < 3) + 4 < np.argmax(head < 3)
    assert 10 < misses(Sight.of(armature, "chest"), around(0, 999), [180])[0] < 30
    assert misses(Sight.of(armature), around(-85), [180])[0] < 2


def blinks_in(closure):
    """How far each blink closes."""
    edges = np.flatnonzero(np.diff(closure > 0.6, prepend=False, append=False)).reshape(-1, 2)
    return [closure[start:stop].max() for start, stop in edges]


def test_lid_bones_blink_10_to_30_times_a_minute_and_mostly_shut():
    armature = viewer(end=1440)
    scatter(8, seed=2)
    lid, head = Sight.of(armature, "lid.L"), Sight.of(armature)
    blinks = blinks_in(
        over(frames(), lambda: lid.direction().angle(head.direction())) / math.radians(60)
    )
    assert 10 <= len(blinks) <= 30
    assert np.median(blinks) > 0.98


def key_value(mesh, name):
    graph = bpy.context.evaluated_depsgraph_get()
    return mesh.data.shape_keys.evaluated_get(graph).key_blocks[name].value


def test_shape_keys_blink_along_with_the_users_own_keys_live_and_baked(tmp_path):
    armature, _ = rocketbox(480)
    left, right = "AK_09_EyeBlinkLeft", "AK_10_EyeBlinkRight"

    def both():
        mesh = scene().objects["Bip01"].children[0]
        return over(frames(), lambda: [key_value(mesh, name) for name in (left, right)])

    armature.children[0].modifiers[0].show_viewport = False
    block = armature.children[0].data.shape_keys.key_blocks[left]
    key(block, "value", f100=0.0, f110=0.5, f200=0.5, f210=0.0)
    live = both()
    assert 3 <= len(blinks_in(live[:, 1])) <= 10
    assert max(blinks_in(live[:, 1])) > 0.99
    assert live[110:199, 0] == pytest.approx(0.5 + live[110:199, 1] / 2, abs=1e-4)
    api.bake(armature)
    reopen(tmp_path)
    assert both() == pytest.approx(live, abs=1e-4)
    api.remove_character(scene().objects["Bip01"])
    assert both().max(axis=0) == pytest.approx([0.5, 0])
    assert len(own_curves(scene().objects["Bip01"].children[0].data.shape_keys)) == 1


def test_eyes_that_are_shape_keys_look_toward_the_target():
    armature, _ = import_rig("godette_vrm0.vrm")
    scene().frame_end = 60
    api.add_character(armature, parts="EYES", darts=0)
    api.add_cue(armature, (-5 * math.tan(math.radians(15)), 5.15, 1.15), 20, 40)
    scene().frame_set(30)
    values = [key_value(scene().objects["Face"], f"target_{number}") for number in (10, 11, 12, 13)]
    assert values == pytest.approx([0, 0, 0.5, 0], abs=0.05)


def test_the_animators_nod_rides_on_top_by_the_amount_set():
    armature, thing = viewer(drift=0), ball(around(30))
    head = armature.pose.bones["head"]
    head.rotation_mode = "XYZ"
    key(head, "rotation_euler", f55=(0, 0, 0), f60=(0.3, 0, 0), f65=(0, 0, 0))
    api.add_cue(armature, thing, 30, 90)
    assert misses(Sight.of(armature), thing, [60])[0] > 9
    assert misses(Sight.of(armature, "eye.L"), thing, [60])[0] < 2
    api.configure(armature, acting=0)
    assert misses(Sight.of(armature), thing, [60])[0] < 1


def test_a_row_of_dull_things_is_swept_in_order_without_a_stop_at_each():
    armature = viewer(end=130, parts="HEAD", drift=0)
    shades = [0.010, 0.016, 0.012, 0.018, 0.011, 0.015]
    for number, shade in enumerate(shades):
        api.add_perceivable(ball(around(5 + 13 * number), str(number), 0.05, (shade,) * 3))
    assert seen(armature) == list("012345")
    last = [look for look in api.looks(armature) if look.target][-1]
    assert steps(over(range(24, last.start), Sight.of(armature).direction)).min() * 24 > 1


def test_a_new_thing_is_looked_at_after_a_reaction_time():
    armature, thing = viewer(), ball(around(20))
    key(thing, "hide_render", f1=True, f49=False)
    api.add_perceivable(thing)
    api.add_perceivable(ball(around(-10), color=GREY), never_tires=True)
    arrival = np.argmax(misses(Sight.of(armature, "eye.L"), thing, range(49, 70)) < 3) / 24
    assert 0.18 <= arrival <= 0.45


def walk_shares(armature, head, trunk, stride):
    """Degrees from the face to the path, and to the way that the body faces, while it travels."""
    samples = over(frames(), lambda: [head.direction(), matrix(armature, trunk).translation])
    face, place = samples[:, 0, :2], samples[:, 1, :2]
    travel = place[stride:] - place[:-stride]
    turn = np.arctan2(*face[:-stride].T) - np.arctan2(*travel.T)
    return np.abs(np.degrees((turn + np.pi) % (2 * np.pi) - np.pi)), np.linalg.norm(travel, axis=1)


def test_a_walker_watches_the_path_glances_at_stalls_and_never_looks_back():
    bpy.context.window.scene = catalogue.build("market-walk")
    walker = scene().objects["Walker"]
    off_path, _ = walk_shares(walker, Sight.of(walker), "hips", 12)
    assert np.mean(off_path < 20) >= 0.6
    assert off_path.max() < 90
    eye = Sight.of(walker, "eye.L")
    glances = [look for look in api.looks(walker) if look.target and look.end - look.start > 12]
    assert len(glances) >= 4
    assert all(misses(eye, look.target, [look.end])[0] < 12 for look in glances)


def test_a_captured_walk_is_recognised():
    armature, truth = play_body_action("cmu_01_01.bvh", 2752)
    scene().render.fps = 120
    head = Sight(armature, "Head", Vector(truth["face_forward_in_head"]), Vector())
    for number in range(10):
        api.add_perceivable(ball((40 * (-1) ** number, 14 * number - 80, 22), radius=3))
    shares = {}
    for use_walking in (True, False):
        api.add_character(armature, seed=1, use_walking=use_walking)
        off_path, travel = walk_shares(armature, head, "Hips", 60)
        shares[use_walking] = np.mean(off_path[travel > 0.25 * 24.79 / 1.75] < 20)
    assert shares[True] >= 0.6 > shares[False]


def test_a_ball_behind_a_wall_is_never_chosen_unless_the_wall_is_exempt():
    armature, wall = viewer(), box(around(20, 2), (1.5, 0.1, 3))
    api.add_perceivable(things := [ball(around(20, 4))])
    assert not faced(armature, things)
    assert api.explain(armature, 30)[0].verdict == "behind something"
    wall.attention_perceivable.see_through = True
    assert faced(armature, things)
    wall.attention_perceivable.see_through = False
    scene().attention.blockers = bpy.data.collections.new("Blockers")
    assert faced(armature, things)
    scene().attention.blockers.objects.link(wall)
    assert not faced(armature, things)


@pytest.mark.parametrize("kind", ["door", "instance", "window"])
def test_what_blocks_is_the_rendered_surface(kind):
    armature, wall = viewer(), box(around(0, 2), (1.5, 0.1, 3))
    api.add_perceivable(things := [ball(around(0, 4, 2.4))])
    if kind == "door":
        key(wall, "location", f40=around(0, 2), f45=around(60, 4))
        assert np.argmax(misses(Sight.of(armature, "eye.L"), things[0]) < 2) in range(41, 58)
    elif kind == "instance":
        kit, instance = bpy.data.collections.new("Kit"), bpy.data.objects.new("Instance", None)
        kit.objects.link(wall)
        scene().collection.objects.unlink(wall)
        instance.instance_type, instance.instance_collection = "COLLECTION", kit
        scene().collection.objects.link(instance)
        assert not faced(armature, things)
    else:
        wall.modifiers.new("Frame", "WIREFRAME")
        assert faced(armature, things)


def test_a_ball_that_passes_behind_a_post_is_followed_through():
    armature, thing = viewer(), ball(around(-30, 4))
    box(around(0, 2), (0.4, 0.4, 4), "Post")
    key(thing, "location", f1=around(-30, 4), f96=around(30, 4))
    interpolate(thing, "LINEAR")
    api.add_perceivable(thing, never_tires=True)
    assert misses(Sight.of(armature, "eye.L"), thing, range(20, 96)).max() < 3


def test_a_red_and_cyan_poster_outranks_a_dull_plain_one():
    armature, posters = viewer(), []
    for yaw, name, color in ((25, "Striped", GREY), (-25, "Plain", (0.4, 0.3, 0.3))):
        bpy.ops.mesh.primitive_plane_add(
            size=0.6, location=around(yaw), rotation=(math.pi / 2, 0, 0)
        )
        posters.append(poster := bpy.context.object)
        poster.name = name
        poster.data.materials.append(
            box((0, 9, 0), (1, 1, 1), name + " Paint", color).data.materials[0]
        )
    tree = posters[0].data.materials[0].node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Stripes", 64, 64)
    texture.image.pixels = [1, 0, 0, 1, 0, 1, 1, 1] * 2048
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    tree.links.new(texture.outputs[0], shader.inputs["Base Color"])
    api.add_perceivable(*posters)
    assert faced(armature, posters)[0] == "Striped"
    api.configure(armature, use_textures=False)
    assert faced(armature, posters)[0] == "Plain"


@pytest.mark.parametrize("parts", ["BOTH", "HEAD"])
def test_listeners_and_speakers_share_their_gaze_as_people_do(parts):
    ada = viewer(end=1440, name="Ada", parts=parts)
    ben = viewer(end=1440, name="Ben", place=(0, -1.5, 0), turn=math.pi, seed=2, parts=parts)
    api.add_perceivable(ada, ben)
    api.set_speech(ada, [(1, 360), (721, 1080)])
    api.set_speech(ben, [(361, 720), (1081, 1440)])
    bone = "eye.L" if parts == "BOTH" else "head"
    pairs = [(Sight.of(a, bone), Sight.of(b)) for a, b in ((ada, ben), (ben, ada))]
    contact = over(frames(), lambda: [sight.miss(face) for sight, face in pairs]) < 8
    ada_speaks = np.arange(1440) // 360 % 2 == 0
    for looks, speaks in ((contact[:, 0], ada_speaks), (contact[:, 1], ~ada_speaks)):
        assert looks[~speaks].mean() == pytest.approx(0.75, abs=0.1)
        assert looks[speaks].mean() == pytest.approx(0.41, abs=0.1)


def test_a_speaker_is_turned_to_though_untagged_and_out_of_view():
    listener, speaker = (
        viewer(end=150),
        viewer(end=150, name="Speaker", place=around(110, 2, 0), seed=2),
    )
    api.set_speech(speaker, [(30, 150)])
    assert misses(Sight.of(listener, "eye.L"), Sight.of(speaker), range(40, 150)).min() < 3


def test_speech_is_keyed_for_one_of_two_that_share_an_action():
    armature = busy_set()
    scene().collection.objects.link(twin := armature.copy())
    api.set_speech(twin, [(10, 20)])
    scene().frame_set(15)
    assert (armature.attention.speaking, twin.attention.speaking) == (0, 1)


def test_spectators_follow_a_rally_each_in_their_own_time():
    bpy.context.window.scene = catalogue.build("tennis")
    scene().frame_end = 120
    crowd = [obj for obj in scene().objects if obj.name.startswith("Spectator") and obj.pose]
    api.configure(crowd[:40], start_settled=False)
    eyes, the_ball = [Sight.of(each, "eye.L") for each in crowd], scene().objects["Ball"]
    miss = over(range(60, 120, 10), lambda: [eye.miss(place_of(the_ball)) for eye in eyes])
    assert len(crowd) == 150
    assert np.mean(miss < 5) > 0.85
    assert len({next(e.start for e in api.looks(each) if e.target) for each in crowd[:40]}) > 2
