"""Candidate generation: mention variants, lookup, expansion and pruning."""
