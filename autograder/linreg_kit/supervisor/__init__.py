"""The trusted side of a worker: starts it, limits it, probes it and stands for its answers."""
