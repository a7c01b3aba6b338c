"""Runs students' code in confined workers.

`client`, `answers` and `probe` are the trusted side. `nursery`, `worker`, `confine`, `statements`
and `namespace` run on the other, and must never import the course or its tests.
"""
