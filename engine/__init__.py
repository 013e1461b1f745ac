"""What to look at, and how head and eyes get there. NumPy only."""
