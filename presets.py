"""The built-in presets: how each differs from the settings' defaults, which are NATURAL."""

from math import radians

PRESETS: dict[str, dict[str, float]] = {
    "NATURAL": {},
    "CLASSIC": {
        "reaction_time": 0.0,
        "memory_span": 0.0,
        "sweep": 0.0,
        "chest_amount": 0.0,
        "drift": 0.0,
        "darts": 0.0,
        "blink_rate": 0.0,
        "expression": 0.0,
    },
    "CALM": {
        "object_speed": 0.8,
        "idle_speed_min": radians(15),
        "idle_speed_max": radians(28),
        "restlessness": 0.5,
        "static_rate": 0.12,
        "moving_rate": 0.08,
        "motion_weight": 0.6,
        "reaction_time": 0.3,
        "memory_span": 40.0,
        "darts": 0.6,
        "blink_rate": 13.0,
    },
    "CURIOUS": {
        "object_speed": 1.25,
        "idle_speed_min": radians(35),
        "idle_speed_max": radians(60),
        "restlessness": 1.5,
        "static_rate": 0.3,
        "memory_span": 4.0,
        "sweep": 0.3,
        "chest_amount": 1.0,
        "drift": 1.8,
        "darts": 1.4,
    },
    "NERVOUS": {
        "object_speed": 1.8,
        "idle_speed_min": radians(50),
        "idle_speed_max": radians(90),
        "restlessness": 2.4,
        "static_rate": 0.8,
        "moving_rate": 0.4,
        "reaction_time": 0.12,
        "memory_span": 8.0,
        "eye_speed": 1.0,
        "darts": 2.0,
        "blink_rate": 29.0,
    },
    "SLEEPY": {
        "object_speed": 0.4,
        "idle_speed_min": radians(9),
        "idle_speed_max": radians(16),
        "restlessness": 0.3,
        "motion_weight": 0.3,
        "reaction_time": 0.8,
        "memory_span": 90.0,
        "chest_amount": 0.15,
        "drift": 2.2,
        "eye_speed": 0.3,
        "darts": 0.2,
        "blink_rate": 22.0,
        "droop": 0.4,
    },
    "CARTOON": {
        "object_speed": 1.9,
        "idle_speed_min": radians(55),
        "idle_speed_max": radians(80),
        "restlessness": 0.8,
        "anticipation": 1.0,
        "overshoot": 0.9,
        "chest_amount": 1.0,
        "drift": 0.0,
        "eye_speed": 1.2,
        "darts": 0.2,
    },
    "BIRD": {
        "object_speed": 5.0,
        "idle_speed_min": radians(220),
        "idle_speed_max": radians(320),
        "restlessness": 2.2,
        "static_rate": 0.6,
        "memory_span": 6.0,
        "reaction_time": 0.1,
        "holding": 1.0,
        "chest_amount": 0.0,
        "drift": 0.0,
        "eye_speed": 1.5,
        "darts": 0.0,
    },
}

# The settings that every preset sets. Bones, limits, seeds and switches are not among them.
PRESET_SETTINGS = tuple(sorted({"size_weight", "color_weight"}.union(*PRESETS.values())))

# CLASSIC also turns these off. Other presets turn them back on only for a Classic character.
CLASSIC_SWITCHES = (
    "use_occlusion",
    "use_textures",
    "use_walking",
    "use_conversation",
    "use_human_turns",
    "start_settled",
    "use_sounds",
    "use_riding",
)
CLASSIC_MODEL = dict.fromkeys(CLASSIC_SWITCHES, False) | {
    "acting": 0.0,
    "parts": "HEAD",
    "follow_gaze": 0.0,
    "use_hand_eye": False,
}


def is_classic(stored: object) -> bool:
    """Whether it runs the classic model, whatever its mood."""
    return not any(getattr(stored, name) for name in CLASSIC_SWITCHES)
