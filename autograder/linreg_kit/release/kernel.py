"""Runs a notebook as a student would: in a Jupyter kernel, in the unpacked release."""

import subprocess
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from ..course.folder import LESSON
from ..course.trees import Files, write_tree
from ..errors import KitError

CELL_SECONDS = 300


def refuse_errors(subject: str, content: bytes, release: Files) -> None:
    notebook, started = nbformat.reads(content.decode(), 4), []
    # With nowhere to look, Jupyter takes this Python, and not a "python3" installed elsewhere.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, manager, timeout=CELL_SECONDS, shutdown_kernel="immediate")
    client.on_cell_execute = lambda cell, cell_index: started.append((cell_index + 1, cell.source))
    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), release)
        try:
            client.execute(cwd=folder, cleanup_kc=True, stderr=subprocess.DEVNULL)
            return
        except CellExecutionError as error:
            problem = f"raises {error.ename}: {error.evalue}"
        except CellTimeoutError:
            problem = f"runs for more than {CELL_SECONDS} seconds"
        except DeadKernelError:
            problem = "ends the kernel"
        except RuntimeError as error:
            raise KitError(f"no Jupyter kernel would start to run {subject}: {error}") from None
    number, source = started[-1]
    raise KitError(f"cell {number} of {subject} {problem}\nThe cell, from {LESSON}:\n\n{source}")
