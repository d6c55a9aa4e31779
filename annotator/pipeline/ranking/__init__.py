"""From features to probabilities: the model and the rounds of scoring."""
