"""Tagging what characters notice."""

from collections.abc import Iterable

from bpy.types import Collection, Object

from ..errors import AttentionError
from ..scene.live import scheduler
from ..scene.properties import settings
from . import checks

Things = Object | Collection | Iterable[Object | Collection]


def add_perceivable(*things: Things, **values: object) -> None:
    """Tag objects or collections. Takes any of a perceivable's settings by its property name."""
    owners = _owners(things)
    checked = checks.values(settings.PerceivableSettings, values)
    # Giving a color or a point means that it is to be used.
    implied = {f"use_{name}": True for name in ("color", "point") if name in checked}
    for owner in owners:
        bone = checked.get("bone")
        if bone and not (isinstance(owner, Object) and owner.pose and bone in owner.pose.bones):
            raise AttentionError(f"'{owner.name}' has no bone '{bone}'. Choose one of its bones.")
    for owner in owners:
        checks.assign(settings.perceivable(owner), {"is_tagged": True} | implied | checked)
    scheduler.changed()


def remove_perceivable(*things: Things) -> None:
    """Take the tags off. See-Through stays as it is."""
    for owner in _owners(things):
        if stored := settings.stored_perceivable(owner):
            stored.is_tagged = False
            if not stored.see_through:
                owner.property_unset("attention_perceivable")
    scheduler.changed()


def _owners(things: Iterable[Things]) -> list[Object | Collection]:
    wanted = "an object or a collection"
    owners = [
        checks.require_id(each, Object | Collection, wanted) for each in checks.flatten(things)
    ]
    for owner in owners:
        if owner.library:
            raise AttentionError(
                f"'{owner.name}' is linked, so a tag on it would not be saved. "
                "Put it in a collection of this file, and tag that."
            )
        if owner.is_embedded_data:
            raise AttentionError(
                "The Scene Collection cannot be tagged. Tag a collection inside it."
            )
    return owners
