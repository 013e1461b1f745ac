"""The largest scene that is worked on."""

from ...errors import AttentionError

MOST_FRAMES = 200_000
MOST_SAMPLES = 3_000_000  # (characters + targets) x frames, which sets the memory.
MOST_PAIRS = 4_000_000  # characters x targets, likewise.
MOST_WORK = 2_000_000_000  # characters x targets x frames, which sets the time.
MOST_KEPT = 5_000  # Kept looks of one character, and likewise its stored blinks.
MOST_SOUNDS = 2000
MOST_RETAKES = 100  # Of one character. Each runs its attention once more.


def check_size(frames: int, characters: int, targets: int) -> None:
    shorter = "Shorten the frame range, and fit the take to it"
    samples = (characters + targets) * frames
    for amount, most, what, remedy in (
        (frames, MOST_FRAMES, "frames", shorter),
        (characters * targets, MOST_PAIRS, "characters × perceivables", "Tag fewer objects"),
        (samples, MOST_SAMPLES, "(characters + perceivables) × frames", shorter),
        (characters * targets * frames, MOST_WORK, "characters × perceivables × frames", shorter),
    ):
        if amount > most:
            raise AttentionError(
                f"Too large: {what} is {amount:,}, and the limit is {most:,} (with {characters:,} "
                f"characters, {targets:,} perceivables and {frames:,} frames). {remedy}."
            )
