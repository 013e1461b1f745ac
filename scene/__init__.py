"""All that touches Blender's data. Each folder imports only those before it in this list.

rig, properties, read, keys, layer, bake, live.
"""
