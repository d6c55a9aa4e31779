"""The features of candidate entities."""
