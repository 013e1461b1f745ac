"""Reading other frames of the scene, without gaze."""
