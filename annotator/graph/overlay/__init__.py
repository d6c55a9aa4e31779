"""A small graph laid over a large index, which is not built again."""
