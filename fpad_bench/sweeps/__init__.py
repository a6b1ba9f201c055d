"""Plans, workers and the cluster."""
