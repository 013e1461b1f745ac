"""Giving an exported glTF the node tree of its input.

Blender renames nodes, adds some, moves skins and knows one scene. So each node goes through it with
its index as a tag, and is put back in its place afterwards.
"""

from collections.abc import Iterable
from copy import deepcopy

from ..scene.read.graphs import reachable
from .gltf_document import Document, Item

TAG = "visual_attention_node"
_VISIBILITY = "KHR_node_visibility"
_IDENTITY = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


def tagged(document: Document) -> Document:
    """A copy to import, with all nodes in one scene."""
    copy, children = deepcopy(document), _parents(document)
    nodes = copy.get("nodes", [])
    for index, node in enumerate(nodes):
        extras = node.get("extras")
        node["extras"] = (extras if isinstance(extras, dict) else {}) | {TAG: index}
    roots = [index for index in range(len(nodes)) if index not in children]
    return copy | {"scenes": [_shown_scene(copy) | {"nodes": roots}], "scene": 0}


def outside(document: Document) -> set[int]:
    """The nodes that are not in the scene that the file opens on."""
    nodes, scene = document.get("nodes", ()), _shown_scene(document)
    return set(range(len(nodes))) - _below(document, scene.get("nodes", ())) if scene else set()


def hidden(document: Document) -> set[int]:
    marks = (each.get("extensions", {}).get(_VISIBILITY, {}) for each in document.get("nodes", ()))
    return _below(document, [at for at, each in enumerate(marks) if not each.get("visible", True)])


def restore(old: Document, new: Document) -> None:
    nodes, parents, old_parents = new.get("nodes", []), _parents(new), _parents(old)
    tags = {at: each.get("extras", {}).pop(TAG, None) for at, each in enumerate(nodes)}
    places = {tag: at for at, tag in tags.items() if tag is not None}
    if not (old and places):
        return
    for tag, at in places.items():
        before, node = old["nodes"][tag], nodes[at]
        for name in ("name", "extras"):
            node.pop(name, None)
            node |= {name: before[name]} if name in before else {}
        if mark := before.get("extensions", {}).get(_VISIBILITY):
            node.setdefault("extensions", {})[_VISIBILITY] = mark
            new["extensionsUsed"] = sorted({*new.get("extensionsUsed", ()), _VISIBILITY})
        if "skin" in node and not node.get("children"):  # Its own place does not move a skin.
            parents.pop(at, None)
            parents |= {at: places[old_parents[tag]]} if old_parents.get(tag) in places else {}

    used = {at for skin in new.get("skins", ()) for at in skin["joints"]}
    used |= {
        e["target"].get("node") for clip in new.get("animations", ()) for e in clip["channels"]
    }
    added = [at for at in tags if tags[at] is None and at not in used and _is_empty(nodes[at])]
    for at in added:
        above = parents.pop(at, None)
        for child in [child for child, parent in parents.items() if parent == at]:
            del parents[child]
            parents |= {} if above is None else {child: above}
    order = [places[tag] for tag in sorted(places)]
    order += [at for at in tags if tags[at] is None and at not in added]
    _reorder(new, order, parents)

    roots = [at for at in range(len(order)) if order[at] not in parents]
    inside = {root: {tags[order[at]] for at in _below(new, [root])} - {None} for root in roots}
    scenes, shown = deepcopy(old.get("scenes") or new["scenes"]), old.get("scene", 0)
    for at, scene in enumerate(scenes if "scenes" in old else ()):
        own = _below(old, scene.pop("nodes", ()))
        found = [root for root in roots if inside[root] & own or (at == shown and not inside[root])]
        scene |= {"nodes": found} if found else {}
    new["scenes"], new["scene"] = scenes if "scenes" in old else [{"nodes": roots}], shown


def _reorder(document: Document, order: list[int], parents: dict[int, int]) -> None:
    """Keep only these nodes, in this order."""
    moved = {at: index for index, at in enumerate(order)}
    nodes = document["nodes"] = [document["nodes"][at] for at in order]
    for node in nodes:
        node.pop("children", None)
    for at in filter(parents.__contains__, order):
        nodes[moved[parents[at]]].setdefault("children", []).append(moved[at])
    for skin in document.get("skins", ()):
        skin["joints"] = [moved[at] for at in skin["joints"]]
        skin.pop("skeleton", None)
    for target in (
        e["target"] for clip in document.get("animations", ()) for e in clip["channels"]
    ):
        target |= {"node": moved[target["node"]]} if "node" in target else {}


def _is_empty(node: Item) -> bool:
    offsets = (
        abs(value - usual)
        for name, identity in _IDENTITY.items()
        for value, usual in zip(node.get(name, identity), identity, strict=True)
    )
    return node.keys() <= {"name", "children", "extras", *_IDENTITY} and max(offsets) < 1e-5


def _shown_scene(document: Document) -> Item:
    return (document.get("scenes") or [{}])[document.get("scene", 0)]


def _parents(document: Document) -> dict[int, int]:
    nodes = enumerate(document.get("nodes", ()))
    return {child: index for index, node in nodes for child in node.get("children", ())}


def _below(document: Document, roots: Iterable[int]) -> set[int]:
    return set(reachable(roots, lambda at: document["nodes"][at].get("children", ())))
