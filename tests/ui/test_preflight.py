import sys
from pathlib import Path

import pytest

from tfviz.ui.preflight import library_problem, window_problem

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems have all Qt needs")


def test_a_missing_display_is_named_unless_qt_needs_none(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert window_problem() == ""
    monkeypatch.delenv("QT_QPA_PLATFORM")
    assert "no display" in window_problem()


@pytest.mark.parametrize(
    ("library", "package"),
    [("libxcb-Absent.so.4", "libxcb-absent4"), ("libabsent-x11.so.0", "libabsent-x11-0")],
)
def test_a_missing_library_is_named_with_its_package(library, package):
    problem = library_problem(Path(library))
    assert library in problem
    assert f"sudo apt-get install {package} " in problem
