"""SemTab's files: their formats, targets, gold and scoring rules."""
