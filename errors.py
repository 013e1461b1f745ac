"""How trouble reaches the user: raised at a wrong call, or listed in the panel."""

from dataclasses import dataclass


class AttentionError(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Problem:
    """A line in the panel, with the operator that fixes it where there is one."""

    message: str
    subject: str = ""  # The name of the object that it is about.
    fix: str = ""  # An operator's id.
    fix_label: str = ""
    is_notice: bool = False  # Nothing is wrong, but the user should know.
