"""Blender in, arrays out: stored settings, sampling, appearance and visibility."""
