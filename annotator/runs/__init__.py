"""Many tables at once: batches, workers, the output folder and resuming."""
