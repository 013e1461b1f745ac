"""Finding the neck, head, eyes and face of a rig. Reads Blender data, never writes it."""
