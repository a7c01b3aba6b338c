"""The machinery behind `grader.check`."""
