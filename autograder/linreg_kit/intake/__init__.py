"""Turns what an instructor downloads into students, notebooks and gradebook rows."""
