"""Reading the scene into what the engine is told."""
