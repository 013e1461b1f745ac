"""What to look at, and how head and eyes get there. NumPy only."""

# Raise this whenever the same inputs give other poses. Files store it, and go on playing their
# saved takes when it differs.
MODEL = 3
