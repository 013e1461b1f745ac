"""Finding the neck, head, eyes and face of a rig. The rig itself is never changed."""
