"""What an animator tells one character, as a value, and the edits to it."""
