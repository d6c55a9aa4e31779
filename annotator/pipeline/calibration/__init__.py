"""What the table at hand teaches: its own odds, its decoys and its cut-off."""
