"""Runs a notebook in a real kernel, and reads what its cells showed."""

import nbformat
from nbclient import NotebookClient

import kit

NO_KIT = "import sys; sys.modules['linreg_kit'] = None"


def execute(content, folder, **variables):
    """Run every cell. Any traceback fails the test."""
    notebook = nbformat.reads(kit.as_bytes(content).decode(), 4)
    client = NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}})
    return client.execute(env=kit.environment(**variables))


def shown(cell, kind="text/plain"):
    return "".join(out.get("text", "") or out.get("data", {}).get(kind, "") for out in cell.outputs)
