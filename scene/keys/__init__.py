"""Keys and curves in bulk, for the gaze layer, bakes and keyed settings."""
