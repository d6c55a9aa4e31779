"""Learning machinery that knows nothing of tables or graphs."""
