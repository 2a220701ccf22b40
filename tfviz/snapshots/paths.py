"""Takes the folders of this machine out of text that is about to be shared."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

# The folders of a path. A device, as in /job:localhost/replica:0, has colons and is none.
_FOLDERS = re.compile(
    r"""(?:(?<![\w./\\…:)\]*-])|(?<=file://))(?:/[^\s/'":,()<>]+)+/(?=[^\s/])"""
    r"""|(?<!\w)(?:[A-Za-z]:|\\\\[\w.-]+)(?:\\+[^\\'":,<>\r\n]+)*\\+(?=\w)"""
)


def without_folders(text: str, known: Iterable[Path] = ()) -> str:
    """Each absolute path becomes its file's name. A `known` folder may have spaces in its own."""
    folders = {*known, Path.cwd(), Path.home(), Path(sys.prefix)}
    for folder in sorted(map(str, folders), key=len, reverse=True):
        if " " in folder:
            text = text.replace(folder, folder.replace(" ", "_"))
    return _FOLDERS.sub("", text)
