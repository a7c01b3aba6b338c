"""Calls an answer, compares the result and explains a difference.

Everything here except `question` is copied into the student release as `selfcheck`, so it imports
only its siblings, NumPy and the standard library, and holds no formula.
"""
