"""The untrusted side: confines itself, runs a student's cells and serves calls."""
