"""The gaze layer, which plays the live gaze on bones, objects and shape keys."""
