"""Turns submissions into results. Every verdict is made here, in trusted processes."""
