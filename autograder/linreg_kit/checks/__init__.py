"""Calls an answer, compares the result and explains a difference.

Everything here except `question` is copied into the student release as `selfcheck`, so it imports
nothing else of the kit, and holds no formula.
"""
