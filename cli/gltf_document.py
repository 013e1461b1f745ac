"""The JSON part of a .gltf or .glb file, which Blender's importer reads only in part."""

import json
import shutil
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

Document = Item = dict[str, Any]  # JSON: the whole, and a node, a mesh or the like in it.

_MAGIC = b"glTF"
_HEADER = struct.Struct("<4sIII4s")  # Magic, version, file's length, chunk's length, chunk's kind.
_NAMED = ("meshes", "materials", "cameras", "skins", "images", "textures", "samplers", "animations")


def load(path: Path) -> Document:
    data = path.read_bytes()
    if data.startswith(_MAGIC):
        data = data[_HEADER.size : _json_end(data)]
    return json.loads(data)


def save(path: Path, document: Document) -> None:
    """Replace the JSON of a file that exists."""
    data = path.read_bytes()
    if not data.startswith(_MAGIC):
        path.write_bytes(json.dumps(document, indent="\t").encode() + b"\n")
        return
    text, binary = json.dumps(document, separators=(",", ":")).encode(), data[_json_end(data) :]
    text += b" " * (-len(text) % 4)
    length = _HEADER.size + len(text) + len(binary)
    path.write_bytes(_HEADER.pack(_MAGIC, 2, length, len(text), b"JSON") + text + binary)


def _json_end(glb: bytes) -> int:
    return _HEADER.size + _HEADER.unpack_from(glb)[3]


def side_files(document: Document) -> Iterator[tuple[Item, Path]]:
    """Each buffer and image that is a file of its own, with its path from the document's folder."""
    for entry in (*document.get("buffers", ()), *document.get("images", ())):
        if not entry.get("uri", "data:").startswith("data:"):
            yield entry, Path(unquote(entry["uri"].replace("\\", "/")))


def save_copy(document: Document, original: Path, folder: Path) -> Path:
    """A file in another folder with this JSON, and the original's data."""
    for entry, name in side_files(document):
        entry["uri"] = quote((original.parent / name).as_posix(), safe="/:")
    save(copy := Path(shutil.copyfile(original, folder / original.name)), document)
    return copy


def primitives(document: Document) -> list[Item]:
    return [each for mesh in document.get("meshes", ()) for each in mesh["primitives"]]


def carry_over(old: Document, new: Document) -> None:
    """Give an export what Blender dropped from its input: copyright, extras and cameras' shapes."""
    for clip in new.get("animations", ()):
        clip.pop("extras", None)  # The exporter repeats the scene's here.
    if not old:
        return
    if "copyright" in old["asset"]:
        new["asset"]["copyright"] = old["asset"]["copyright"]
    pairs = [(old, new), (old["asset"], new["asset"])]
    pairs += [pair for kind in _NAMED for pair in _namesakes(old, new, kind)]
    order = {clip.get("name"): at for at, clip in enumerate(old.get("animations", ()))}
    new.get("animations", []).sort(key=lambda clip: order.get(clip["name"], len(order)))
    for before, after in pairs:
        if "extras" in before:
            ours, theirs = after.get("extras"), before["extras"]
            mergeable = isinstance(ours, dict) and isinstance(theirs, dict)
            after["extras"] = ours | theirs if mergeable else theirs
    cameras = _namesakes(old, new, "cameras") + [
        (old["cameras"][before["camera"]], new["cameras"][after["camera"]])
        for before, after in _namesakes(old, new, "nodes")
        if "camera" in before and "camera" in after
    ]
    for before, after in cameras:
        after[before["type"]] = before[before["type"]]


def _namesakes(old: Document, new: Document, kind: str) -> list[tuple[Item, Item]]:
    """Items of one kind that are the same in both: the only ones, or the only ones of a name."""
    before, after = old.get(kind, []), new.get(kind, [])
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    counts = Counter(each.get("name") for each in before)
    named = {each["name"]: each for each in before if "name" in each and counts[each["name"]] == 1}
    return [(named[each["name"]], each) for each in after if each.get("name") in named]


def drop_extras(document: Document, names: set[str]) -> None:
    for item in [each for kind in ("scenes", "nodes", *_NAMED) for each in document.get(kind, ())]:
        if isinstance(extras := item.get("extras"), dict):
            item["extras"] = {name: extras[name] for name in extras if name not in names}
            if not item["extras"]:
                del item["extras"]
