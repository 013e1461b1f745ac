"""What can be looked at: objects, collections and instances."""
