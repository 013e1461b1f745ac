"""A character's posed bones, and what it wears, carries and rides."""
