import pytest

import visual_attention

QUICK = ("engine/", "test_conventions", "demos/test_golden", "api/test_keeping", "api/test_style")


@pytest.fixture(scope="session", autouse=True)
def add_on():
    visual_attention.register()
    yield
    visual_attention.unregister()


@pytest.fixture(autouse=True)
def empty_scene(add_on, capfd):
    """Blender prints an error in a handler and carries on, so what is printed is checked too."""
    import bpy  # Here, so that the engine's tests run where there is no Blender.

    bpy.ops.wm.read_homefile(use_empty=True)
    yield
    printed = "".join(capfd.readouterr())
    assert "Traceback" not in printed, printed
    assert "Dependency cycle" not in printed, printed


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")
