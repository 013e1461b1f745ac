"""What scripts call. Operators and the command line go through it too.

A wrong call raises `AttentionError`, and changes
nothing. Angles are in radians unless a name says otherwise.
"""

from ..errors import AttentionError, Problem
from ..scene.live.answers import Answer
from .bakes import (
    bake,
    bake_in_steps,
    bake_is_edited,
    bake_is_out_of_date,
    remove_bake,
    remove_keyed_gaze,
)
from .blink_edits import add_blink, edit_blink, remove_blinks
from .characters import (
    add_character,
    add_characters,
    configure,
    copy_settings,
    face_point,
    find_bones,
    remove_character,
)
from .clips import bake_clips
from .cues import add_cue, remove_cue, set_target
from .fixes import make_face_single_user, make_override
from .gesture_edits import Gesture, add_gesture, edit_gesture, gestures, remove_gestures
from .look_edits import edit_look, keep_look, remove_look, split_look
from .moods import set_mood
from .perceivables import add_perceivable, remove_perceivable
from .queries import (
    Blink,
    Look,
    blinks,
    characters_in,
    cue_problems,
    explain,
    looks,
    perceivables_in,
    problems,
    refresh,
    solve_in_steps,
)
from .recutting import copy_notes, insert_time, move_notes
from .sounds import add_sound, remove_sound
from .speech import follow_speech, set_speech, speech_from_sound
from .takes import fit_take, keep, lock, new_take, release, release_skipped, unlock, update_take

__all__ = [
    "Answer",
    "AttentionError",
    "Blink",
    "Gesture",
    "Look",
    "Problem",
    "add_blink",
    "add_character",
    "add_characters",
    "add_cue",
    "add_gesture",
    "add_perceivable",
    "add_sound",
    "bake",
    "bake_clips",
    "bake_in_steps",
    "bake_is_edited",
    "bake_is_out_of_date",
    "blinks",
    "characters_in",
    "configure",
    "copy_notes",
    "copy_settings",
    "cue_problems",
    "edit_blink",
    "edit_gesture",
    "edit_look",
    "explain",
    "face_point",
    "find_bones",
    "fit_take",
    "follow_speech",
    "gestures",
    "insert_time",
    "keep",
    "keep_look",
    "lock",
    "looks",
    "make_face_single_user",
    "make_override",
    "move_notes",
    "new_take",
    "perceivables_in",
    "problems",
    "refresh",
    "release",
    "release_skipped",
    "remove_bake",
    "remove_blinks",
    "remove_character",
    "remove_cue",
    "remove_gestures",
    "remove_keyed_gaze",
    "remove_look",
    "remove_perceivable",
    "remove_sound",
    "set_mood",
    "set_speech",
    "set_target",
    "solve_in_steps",
    "speech_from_sound",
    "split_look",
    "unlock",
    "update_take",
]
