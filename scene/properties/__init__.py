"""What is saved in the file."""
