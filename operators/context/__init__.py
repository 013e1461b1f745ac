"""What the interface is about at this moment: the selection, the playhead and the mouse."""
