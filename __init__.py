"""Visual Attention: gives a rigged character a mind behind its eyes.

Imports wait until registration, so that `engine` can be used without Blender.
"""


def register() -> None:
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
