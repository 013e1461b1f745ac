"""What can be seen, and what blocks sight."""
