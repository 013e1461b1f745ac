"""Where a character looks on one frame, and why. Nothing here starts any work."""

from bisect import bisect_right
from dataclasses import dataclass

from bpy.types import Collection, Object

from ...engine.arrays import Floats
from ...engine.attention.perception import Verdict
from ...engine.given_head import looks as given_looks
from . import listing, shown
from .cache import GazeCache

VERDICTS = {
    Verdict.OPEN: "outranked",
    Verdict.CHOSEN: "chosen",
    Verdict.NOT_PERCEIVED: "not perceived",
    Verdict.NOT_RENDERED: "not rendered",
    Verdict.UNIMPORTANT: "no importance",
    Verdict.TOO_FAR: "too far",
    Verdict.SURROUNDS: "around the eyes",
    Verdict.IGNORED: "ignored by a cue",
    Verdict.NEAR_CAMERA: "near the camera",
    Verdict.STRAIN: "off the path",
    Verdict.OUT_OF_VIEW: "out of view",
    Verdict.KNOWN: "already known",
    Verdict.BLOCKED: "behind something",
    Verdict.NOTICING: "not yet noticed",
    Verdict.HEAD_ELSEWHERE: "the head points elsewhere",
}


@dataclass(frozen=True)
class Answer:
    """Why one perceivable is, or is not, looked at on a frame."""

    target: Object | Collection
    verdict: str  # One of VERDICTS.
    outranked_by: str  # A name, or the reason for a look that has no target; else "".
    salience: float
    size: float
    color: float
    certainty: float
    point: tuple[float, ...]  # In the world.
    instance: str = ""


def explain(cache: GazeCache, row: int, frame: int) -> list[Answer]:
    """The most salient first. Empty until the cache has reached the frame."""
    description, take = cache.description, cache.takes.current(row)
    index = description.frame_range.index(frame)
    if not take or index >= take.frames or cache.arrays.done < cache.frames_to_sample(index + 1):
        return []
    live = take.looks[bisect_right(take.looks, index, key=lambda look: look.start) - 1]
    seeds = live.details.seed, description.characters[row].parameters["seed"]
    ticks = (cache.attention.explain(row, each, index) for each in seeds)
    is_given = description.characters[row].has_given_head
    tick = (
        given_looks.explain(cache.inputs, row, index)
        if is_given
        else next(filter(None, ticks), None)
    )
    if not tick:
        return []
    # A note, a reflex or a recording may have put another look in the place of attention's own.
    frame = description.frame_range.start + index
    played = next(iter(listing.during(listing.played_looks(cache, row), frame, frame)), None)
    winner = (played.target.name if played.target else played.reason) if played else "no gaze"
    chosen = played and (played.target, played.instance, played.bone)
    answers = []
    for column, target in enumerate(description.targets):
        is_face = is_given and column < len(tick.verdicts) and description.hears[row, column]
        if (
            not (target.owner and (target.is_tagged or is_face))
            or cache.arrays.owner[column] == row
        ):
            continue
        verdict = Verdict(tick.verdicts[column])
        verdict = Verdict.OPEN if verdict == Verdict.CHOSEN else verdict
        verdict = Verdict.CHOSEN if chosen == (target.owner, target.instance, "") else verdict
        answers.append(
            Answer(
                target=target.owner,
                verdict=VERDICTS[verdict],
                outranked_by=winner if verdict == Verdict.OPEN else "",
                salience=float(tick.salience[column]),
                size=float(tick.size[column]),
                color=float(tick.color[column]),
                certainty=float(tick.certainty[column]),
                point=tuple(cache.arrays.all_frames.points[index, column].tolist()),
                instance=target.instance,
            )
        )
    return sorted(answers, key=lambda answer: -answer.salience)


def aim(cache: GazeCache, row: int, frame: int) -> tuple[Floats, Floats] | None:
    """In the world: the point that the character means to look at, and the one it looks at."""
    index, character = cache.description.frame_range.index(frame), cache.description.characters[row]
    if (baked := listing.baked_take(cache, row)) is not None:
        frame = cache.description.frame_range.start + index
        if not (found := next((each for each in baked if each.first <= frame <= each.last), None)):
            return None
        channels, index = found.channels, frame - found.first
    elif not cache.motion.solved(row)[index]:
        return None
    elif character.loop or character.lock or character.saved_take:
        channels = shown.channels(cache, row)
    else:
        channels = cache.motion.channels(row)
    return channels["target"][index], channels["gaze"][index]
