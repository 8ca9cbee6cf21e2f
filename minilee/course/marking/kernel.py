"""A fresh Jupyter kernel, whose cells can be stopped."""

import os
import queue
import subprocess
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

STARTING = 120  # seconds for a kernel to start and import minilee, on a busy machine
GRACE = 3  # seconds for an interrupted cell to give way
INSTALLERS = ("pip", "uv", "conda", "mamba", "micromamba")
_IDLE_MODULE = """\
import sys
if "ipykernel" not in sys.modules:
    sys.exit()
def main(*arguments):
    return 0
"""


class Lost(Exception):
    """The kernel died, or would not be interrupted."""


class Kernel:
    """This Python, started in the folder `scratch`. Nobody hears its output.

    Every wait ends with CancelledError soon after `stop` is set.
    """

    def __init__(self, scratch: Path, stop: threading.Event) -> None:
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import KernelManager

        self.stop = stop
        self.manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # not some other environment's
            connection_file=str(scratch / "kernel.json"),
        )
        own = {"IPYTHONDIR": str(scratch), "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
        own |= _without_installers(scratch / "installers")
        self.manager.start_kernel(
            cwd=str(scratch),
            env=os.environ | own,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            extra_arguments=["--HistoryManager.enabled=False"],
        )
        self.client = self.manager.blocking_client()

    def run(self, code: str, seconds: float) -> str:
        """The name of the exception that the code raised, or "". Raises TimeoutError or Lost."""
        self.client.execute(code, allow_stdin=False, stop_on_error=False)
        try:
            return self._reply(seconds)
        except TimeoutError:
            self.manager.interrupt_kernel()
            try:
                self._reply(GRACE)
            except TimeoutError:
                raise Lost("never finished") from None
            raise

    def _reply(self, seconds: float) -> str:
        end = time.monotonic() + seconds
        while not self.stop.is_set():
            try:
                return self.client.get_shell_msg(timeout=0.1)["content"].get("ename", "")
            except queue.Empty:
                if not self.manager.is_alive():
                    raise Lost("crashed Python") from None
                if time.monotonic() > end:
                    raise TimeoutError from None
        raise CancelledError

    def close(self) -> None:
        """End it, and any process that it started."""
        self.client.shell_channel.stop()
        self.manager.shutdown_kernel(now=True)


def _without_installers(folder: Path) -> dict[str, str]:
    """An environment in which `pip` and its like do nothing, whether as programs or as modules.

    Otherwise one student's `%pip uninstall` would change the Python that marks the next.
    """
    folder.mkdir(exist_ok=True)
    for name in INSTALLERS:
        (folder / f"{name}.py").write_text(_IDLE_MODULE)
        (folder / f"{name}.bat").write_text("")
        (folder / name).write_text("#!/bin/sh\n")
        (folder / name).chmod(0o755)
    first = {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name in ("PATH", "PYTHONPATH")
    }
    # `%conda` and `%mamba` go by a full path, and an isolated Python ignores PYTHONPATH.
    rehearse = ("CONDA_DRY_RUN", "MAMBA_DRY_RUN", "PIP_DRY_RUN", "PIP_NO_INDEX")
    return first | dict.fromkeys(rehearse, "1")
