"""Scatters of each kind, made as a user would."""

import bpy

from measure import scene


class Nodes:
    """A Geometry Nodes modifier on an object."""

    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=side, socket_type="NodeSocketGeometry"
            )
        self.input = self.tree.nodes.new("NodeGroupInput").outputs[0]
        self._output = self.tree.nodes.new("NodeGroupOutput").inputs[0]
        self.modifier = obj.modifiers.new("Nodes", "NODES")
        self.modifier.node_group = self.tree

    def add(self, kind, inputs=None, **properties):
        node = self.tree.nodes.new(kind if "Node" in kind else f"GeometryNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        for name, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs

    def frame(self, operation, value):
        frame = self.add("InputSceneTime")["Frame"]
        return self.add("ShaderNodeMath", {0: frame, 1: value}, operation=operation)[0]

    def finish(self, geometry):
        self.tree.links.new(geometry, self._output)


def points(places, name="Scatter", faces=()):
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    obj.data.from_pydata([tuple(each) for each in places], [], faces)
    scene().collection.objects.link(obj)
    return obj


def kit(*objects):
    """A collection that is not in the scene."""
    collection = bpy.data.collections.new("Kit")
    for obj in objects:
        for other in obj.users_collection:
            other.objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def placed(collection, place=(0, 0, 0)):
    obj = bpy.data.objects.new("Scatter", None)
    obj.instance_type, obj.instance_collection, obj.location = "COLLECTION", collection, place
    scene().collection.objects.link(obj)
    return obj


def particles(obj, source, **values):
    settings = obj.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    values = {"count": len(obj.data.vertices), "frame_end": 1, "lifetime": 1000} | values
    settings.emit_from, settings.use_emit_random, settings.physics_type = "VERT", False, "NO"
    settings.render_type, settings.instance_object, settings.particle_size = "OBJECT", source, 1
    obj.show_instancer_for_render = False
    for name, value in values.items():
        setattr(settings, name, value)


def scatter(kind, source, places, then=lambda _nodes, geometry: geometry):
    """`source` is at the origin. `then` adds nodes after those that instance it."""
    if kind == "collection instance":
        copies = [source.copy() for _ in places]
        for each, place in zip(copies, places, strict=True):
            each.location = place
        return placed(kit(*copies))
    if kind == "faces":
        corners = ((-0.01, 0, -0.01), (0.01, 0, -0.01), (0, 0, 0.02))
        vertices = [[a + b for a, b in zip(p, c, strict=True)] for p in places for c in corners]
        obj = points(vertices, faces=[range(at, at + 3) for at in range(0, len(vertices), 3)])
    else:
        obj = points(places)
    if kind in {"vertices", "faces"}:
        obj.instance_type = "VERTS" if kind == "vertices" else "FACES"
        source.parent, obj.show_instancer_for_render = obj, kind == "vertices"
    elif kind == "particles":
        particles(obj, source)
    else:
        nodes = Nodes(obj)
        if kind == "geometry":
            shape = nodes.add("MeshIcoSphere", {"Radius": 0.15})[0]
        elif kind == "collection":
            shape = nodes.add("CollectionInfo", {0: kit(source)})[0]
        else:
            shape = nodes.add("ObjectInfo", {0: source, 1: kind == "object"})["Geometry"]
        nodes.finish(then(nodes, nodes.add("InstanceOnPoints", {0: nodes.input, 2: shape})[0]))
    return obj
