"""Dropping the reported edits that changed nothing which the gaze reads."""

from bpy.types import ID, Object

from ..properties import settings
from ..read.description import SceneDescription
from ..read.sampling import watched_bones
from ..read.sampling.fingerprints import Fingerprint, FingerprintReader, actions_of
from .invalidation import Edits

MOST_AT_ONCE = 50  # Past these many edited objects, fingerprints cost more than it may save.


class EditFilter:
    """Has a fingerprint of each character, of its children, and of whatever was edited before."""

    def __init__(self) -> None:
        self._reader = FingerprintReader()
        # By session_uid: the object, the bones that matter, and how it was.
        self._known: dict[int, tuple[Object, frozenset[str], Fingerprint]] = {}
        self._wanted: dict[int, frozenset[str]] | None = None  # The bones that are sampled.
        self._earlier: dict[int, frozenset[str]] = {}
        self._players: dict[int, set[int]] = {}  # By action: all that plays it and is sampled.
        self._due: set[int] = set()

    def apply(self, edits: Edits) -> None:
        """Leave in `edits` only what has changed, and say whether the description still fits."""
        listed = set(edits.listed)
        self._reader.begin(None if edits.is_unknown else listed)
        for action in edits.listed:
            listed |= self._players.get(action, set())
        same, cleared = set(), set()
        for uid in list(self._known) if edits.is_unknown else listed & self._known.keys():
            obj, bones, before = self._known.pop(uid)
            try:
                now = self._reader.read(obj, bones)
            except ReferenceError:  # It has been deleted.
                continue
            if now.rest != before.rest or uid in edits.unwatched:
                edits.moved.add(uid)
                self._due.add(uid)
                continue
            self._known[uid] = (obj, bones, now)
            same.add(uid)
            if now.place != before.place:
                edits.moved.add(uid)
            else:
                cleared.add(uid)
            if obj.pose:
                cleared.add(obj.data.session_uid)  # pyright: ignore[reportOptionalMemberAccess]
        # An armature's data is part of the fingerprint of each of its users, as an action is.
        cleared |= {uid for uid in listed if uid in self._players and self._players[uid] <= same}
        edits.moved -= cleared
        if strange := listed - same - cleared:
            edits.is_unknown = True
            self._due |= strange if len(strange) <= MOST_AT_ONCE else set()
        edits.reshaped_data &= edits.is_unknown

    def describe_again(self) -> None:
        """What is sampled may have changed, and so may which bones matter."""
        self._earlier = self._earlier if self._wanted is None else self._wanted
        self._wanted, self._players = None, {}

    def forget(self, uid: int) -> None:
        """Call this after the add-on itself has changed that object."""
        self._known.pop(uid, None)
        self._due.add(uid)

    def learn(self, description: SceneDescription) -> None:
        """Take the fingerprints that are missing. No edit may be pending."""
        index = description.index
        if self._wanted is None:
            self._survey(description)
        if not self._due:
            return
        assert self._wanted is not None
        self._reader.begin(set())
        for obj in index.objects:
            if (uid := obj.session_uid) in self._due and uid not in self._known:
                bones = frozenset({""})
                if obj.pose:
                    bones = watched_bones.with_sources(obj, self._wanted.get(uid, bones))
                self._known[uid] = (obj, bones, self._reader.read(obj, bones))
        self._due = set()

    def _survey(self, description: SceneDescription) -> None:
        index, probes = description.index, list(description.probes())
        graph, rigs = index.dependency_index, description.rows.keys()
        posed = (e for e in probes if not rigs.isdisjoint(e.dependencies.ids) or e.obj.pose)
        read = watched_bones.read_by(posed, graph)
        self._wanted = {obj.session_uid: bones for obj, bones in read.items()}
        for uid in self._wanted.keys() | self._earlier.keys():
            if self._wanted.get(uid) != self._earlier.get(uid):
                self.forget(uid)
        sampled: set[ID] = {e for obj in {p.obj for p in probes} for e in graph.upstream(obj)}
        for each in sampled:
            for action in actions_of(each):
                self._players.setdefault(action, set()).add(each.session_uid)
        for character in (e for e in description.characters if not settings.is_baked(e.obj)):
            family = (character.obj, *index.descendants(character.obj))
            self._due |= {each.session_uid for each in family}
            self._due |= {e.session_uid for e in index.meshes_of_armature.get(character.obj, ())}
