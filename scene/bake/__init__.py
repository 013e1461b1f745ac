"""Turning the gaze into plain keys, and taking it out of them again. Read in this order:

baking          a bake and its removal from start to finish
state           what a bake wrote, by which the user's later edits are recognised
gaze_keys       the keys of a new bake, from the gaze and the values that `sampling` gives
placement       putting them on, as the active action or with `nla_strips`
target_empty    the optional empty that is where the character looks
retiming        which keys the user has moved in time since
polish          the user's edits to the gaze, which the next bake carries over
top_action      keys over a strip bake, whose curves `filling` completes
removal         taking a bake off
user_keys       the user's action with their edits, helped by `body_edits` and `rotation_modes`
status          whether a bake is edited or out of date
older_formats   bakes from the files of earlier releases, with `format_1` and `format_2`
"""
