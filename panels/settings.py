"""The settings of how a character sees, chooses and moves."""

from typing import Any

from bpy.types import Menu, UILayout

from .. import compat
from ..operators.context.selection import Context
from ..scene.properties import settings
from ..scene.properties.settings import CharacterSettings
from ..scene.read import speech
from .base import CharacterSubpanel, fields


class SettingsPanel(CharacterSubpanel):
    is_keyable = True
    bl_idname = "ATTENTION_PT_settings"
    bl_label = "Settings"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        for name in ("seed", "influence", "parts", "variation", "start_settled", "loop"):
            layout.prop(stored, name)
        layout.operator("attention.copy_settings", icon="COPYDOWN")


class Section(CharacterSubpanel):
    bl_parent_id = SettingsPanel.bl_idname
    is_keyable = True


class SightPanel(Section):
    bl_idname = "ATTENTION_PT_sight"
    bl_label = "Sight"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, fov_horizontal="View Width", fov_vertical="Height")
        fields(layout, stored, "max_distance")
        fields(layout, stored, "perceives")
        layout.prop(stored, "use_occlusion")
        scene_wide = settings.scene_settings(context.scene)
        fields(layout, scene_wide, "blockers").active = stored.use_occlusion
        layout.prop(stored, "avoid_camera")
        fields(layout, stored, camera_angle="Angle").active = stored.avoid_camera


class InterestPanel(Section):
    bl_idname = "ATTENTION_PT_interest"
    bl_label = "Interest"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, "size_weight", "color_weight", "motion_weight")
        fields(layout, stored, "static_rate", "moving_rate")
        fields(layout, stored, "memory_span", "reaction_time")
        fields(layout, stored, "sweep")
        fields(layout, stored, "use_textures")


class HeadPanel(Section):
    bl_idname = "ATTENTION_PT_head"
    bl_label = "Head"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, "object_speed")
        fields(layout, stored, idle_speed_min="Idle Min", idle_speed_max="Max")
        fields(layout, stored, "restlessness")
        fields(layout, stored, "use_human_turns")
        fields(layout, stored, "anticipation", "overshoot", "holding")
        fields(layout, stored, "chest_amount", "acting", "keep_pose", "drift", "expression")
        fields(layout, stored, "yaw_limit", "pitch_up_limit", "pitch_down_limit", "roll_limit")


class EyesPanel(Section):
    bl_idname = "ATTENTION_PT_eyes"
    bl_label = "Eyes"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, "eye_speed", "eye_limit", "darts")
        fields(layout, stored, "blink_rate", "droop", "lids")


class ConversationPanel(Section):
    bl_idname = "ATTENTION_PT_conversation"
    bl_label = "Conversation"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        layout.prop(stored, "use_conversation")
        fields(layout, stored, "eye_contact", "nodding", "earshot")
        fields(layout, stored, "speaking", "stress")
        layout.operator("attention.speech_from_file", icon="FILE_SOUND")
        layout.menu(StripsMenu.bl_idname, icon="SEQUENCE")


class ReflexesPanel(Section):
    bl_idname = "ATTENTION_PT_reflexes"
    bl_label = "Reflexes"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, "use_sounds", "use_hand_eye")
        fields(layout, stored, "follow_gaze")


class TravelPanel(Section):
    bl_idname = "ATTENTION_PT_travel"
    bl_label = "Travel"

    def draw_for(self, layout: UILayout, context: Context, stored: CharacterSettings) -> None:
        fields(layout, stored, "use_walking", "use_riding")
        fields(layout, stored, "rides", "is_driver").active = stored.use_riding


class StripsMenu(Menu):
    bl_idname = "ATTENTION_MT_sound_strips"
    bl_label = "From Sound Strip"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        strips = speech.sound_strips(context.scene)
        for scene in dict.fromkeys(scene for scene, _ in strips):
            used = {each.channel for each in compat.all_sequencer_strips(scene)}
            for channel in (each for each in sorted(used) if speech.strips_of(scene, each)):
                text = f"All of Channel {channel}" + f" ({scene.name})" * (scene != context.scene)
                button = layout.operator("attention.speech_from_strip", text=text, translate=False)
                button.channel, button.strip_scene = channel, scene.name
        layout.separator()
        for scene, name in strips:
            text = name if scene == context.scene else f"{name} ({scene.name})"
            button = layout.operator("attention.speech_from_strip", text=text, translate=False)
            button.strip, button.strip_scene = name, scene.name
        if not strips:
            layout.label(text="The Video Sequencer has no sound strips")
