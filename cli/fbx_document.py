"""The nodes of an FBX file, which Blender's importer and exporter add to."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

Element = Any  # As Blender's FBX add-on parses it.

_WRITERS = {"B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64"}
_WRITERS |= {"F": "float32", "D": "float64", "R": "bytes", "S": "string"}
_WRITERS |= {"i": "int32_array", "l": "int64_array", "f": "float32_array", "d": "float64_array"}
_WRITERS |= {"b": "bool_array", "c": "byte_array"}
_IDENTITY = {b"Lcl Translation": 0, b"Lcl Rotation": 0, b"Lcl Scaling": 1}


@dataclass(frozen=True)
class Layout:
    """What an export needs of an input, to come out in the same form."""

    names: frozenset[str]
    options: dict[str, Any]  # The exporter's, for the same axes.
    unit: float  # In metres.

    @classmethod
    def of(cls, path: Path) -> Self:
        root, _ = import_module("io_scene_fbx.parse_fbx").parse(str(path))
        found = {
            name: each[0] for name, each in _values(_child(root, b"GlobalSettings")).items() if each
        }
        axes = tuple(
            (found.get(b"%sAxis" % e, usual), found.get(b"%sAxisSign" % e, 1))
            for e, usual in ((b"Up", 2), (b"Front", 1), (b"Coord", 0))
        )
        known = import_module("io_scene_fbx.fbx_utils").RIGHT_HAND_AXES
        up, forward = next((name for name in known if known[name] == axes), ("Z", "Y"))
        names = frozenset(map(_name, _models(root)))
        return cls(
            names, {"axis_up": up, "axis_forward": forward}, found.get(b"UnitScaleFactor", 1) / 100
        )


def drop_holders(path: Path, names: set[str]) -> None:
    """Take out the nodes of these names that move nothing. Their children move up."""
    root, version = import_module("io_scene_fbx.parse_fbx").parse(str(path))
    links, gone = _child(root, b"Connections").elems, set()
    for model in (each for each in _models(root) if _name(each) in names):
        values = _values(model)
        if any(
            abs(e - usual) > 1e-3 for name, usual in _IDENTITY.items() for e in values.get(name, ())
        ):
            continue
        own, models = model.props[0], {each.props[0] for each in _models(root)}
        parent = next(link.props[2] for link in links if link.props[1] == own)
        gone.add(own)
        for link in (each for each in links if each.props[2] == own):
            if link.props[1] in models:
                link.props[2] = parent
            else:  # Its attribute, or its animation with the curves of that.
                gone |= {link.props[1], *(e.props[1] for e in links if e.props[2] == link.props[1])}
    if not gone:
        return
    links[:] = [each for each in links if gone.isdisjoint(each.props[1:3])]
    objects = _child(root, b"Objects").elems
    objects[:] = [each for each in objects if each.props[0] not in gone]
    for pose in (each for each in objects if each.id == b"Pose"):
        pose.elems[:] = [e for e in pose.elems if not (e.elems and e.elems[0].props[0] in gone)]
        _child(pose, b"NbPoseNodes").props[0] = sum(e.id == b"PoseNode" for e in pose.elems)
    encoder = import_module("io_scene_fbx.encode_bin")

    def encoded(element: Element) -> Element:
        new = encoder.FBXElem(element.id)
        for value, kind in zip(element.props, element.props_type, strict=True):
            getattr(new, f"add_{_WRITERS[chr(kind)]}")(value)
        new.elems = list(map(encoded, element.elems))
        return new

    encoder.write(str(path), encoded(root), version)


def _child(element: Element, name: bytes) -> Element:
    return next(each for each in element.elems if each.id == name)


def _values(element: Element) -> dict[bytes, list[Any]]:
    return {each.props[0]: each.props[4:] for each in _child(element, b"Properties70").elems}


def _models(root: Element) -> list[Element]:
    return [each for each in _child(root, b"Objects").elems if each.id == b"Model"]


def _name(model: Element) -> str:
    return model.props[1].partition(b"\0")[0].decode(errors="replace")
