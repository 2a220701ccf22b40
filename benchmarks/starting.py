"""From the command to a window that answers."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks import models
from benchmarks.rows import ratio_row

# The real entry point, ended once the event loop has painted and has nothing left to do.
PROGRAM = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tfviz.cli import main

def report():
    QApplication.processEvents()
    print(flush=True)
    QApplication.quit()

real = QApplication.exec
QApplication.exec = lambda *_: (QTimer.singleShot(0, report), real())[1]
main([])
"""


def _start():
    with tempfile.TemporaryDirectory() as folder:
        settings = {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        began = time.perf_counter()
        command = [sys.executable, "-c", PROGRAM]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | settings) as app:
            assert app.stdout.readline() == b"\n"
            return time.perf_counter() - began


def measure():
    started = statistics.median(_start() for _ in range(5))
    yield ratio_row("Start to a usable window", started, models.import_seconds(), 0.25)
