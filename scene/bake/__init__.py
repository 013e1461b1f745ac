"""Turning the gaze into plain keys, and taking it out of them again."""
