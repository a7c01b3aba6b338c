"""Writes results as tables, JSON, pages and terminal text."""
