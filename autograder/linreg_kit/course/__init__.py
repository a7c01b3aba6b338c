"""Reads a course: its folder, settings, reference, lesson and Otter test files."""
