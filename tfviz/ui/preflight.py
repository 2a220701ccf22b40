"""Says why no window can open, before Qt would end the process over it."""

import ctypes
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

# The Debian package of a library is its lower-case name and version, except for these.
_PACKAGES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
    "libxcb-util.so.1": "libxcb-util1",
}
_COMMON = "libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0"
_COMMON += " libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
_WITHOUT_WINDOW = "tfviz run, info, explain and export work without a window."


def window_problem() -> str:
    """Empty if a window can open. Other systems than Linux always have what Qt needs."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    display = os.environ.get("DISPLAY", "")
    if not (display or os.environ.get("WAYLAND_DISPLAY") or platform not in ("", "xcb", "wayland")):
        return (
            "There is no display to open a window on: DISPLAY and WAYLAND_DISPLAY are not set. "
            f"Start tfviz from a desktop, or connect with ssh -X. {_WITHOUT_WINDOW}"
        )
    uses_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    qt = _qt_folder()
    needed = [qt / "lib/libQt6Gui.so.6", *([qt / "plugins/platforms/libqxcb.so"] * uses_x11)]
    if problem := next(filter(None, map(library_problem, filter(Path.exists, needed))), ""):
        return problem
    if uses_x11 and not _x11_answers():
        return (
            f"The display {display} does not answer. Check DISPLAY, or connect with ssh -X. "
            + _WITHOUT_WINDOW
        )
    return ""


def library_problem(library: Path) -> str:
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        missing = re.match(r"(lib[\w.+-]+)\.so\.(\d+): cannot open", str(error))
        if not missing:
            return f"Qt cannot start: {error}. {_WITHOUT_WINDOW}"
        stem, version = missing.groups()
        name = f"{stem}.so.{version}"
        package = _PACKAGES.get(name, stem.lower() + "-" * stem[-1].isdigit() + version)
        packages = " ".join(dict.fromkeys([package, *_COMMON.split()]))
        return (
            f"Qt needs the system library {name}, which is not installed. On Debian or Ubuntu:\n"
            f"    sudo apt-get install {packages}\n{_WITHOUT_WINDOW}"
        )
    return ""


def _qt_folder() -> Path:
    spec = find_spec("PySide6")
    assert spec and spec.origin
    return Path(spec.origin).parent / "Qt"


def _x11_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed
