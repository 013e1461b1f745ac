"""What moves a character's lids and brows, and which shape keys the gaze may use."""
