"""Running the stages in order, and no more of them than an edit calls for."""
