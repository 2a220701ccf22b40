"""SVG, with text as text."""

from functools import cache
from typing import BinaryIO
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QFontInfo, QPainter
from PySide6.QtSvg import QSvgGenerator

from tfviz.drawing.picture import Picture
from tfviz.drawing.theme import mono_font, sans_font
from tfviz.player.player import Player
from tfviz.snapshots.jobs import Job
from tfviz.snapshots.request import ExportRequest
from tfviz.snapshots.stills import still

_SVG = "http://www.w3.org/2000/svg"
_XLINK = "http://www.w3.org/1999/xlink"


def write(player: Player, request: ExportRequest, stream: BinaryIO) -> Job[None]:
    picture = yield from still(player, request)
    root = drawn(picture, background=not request.transparent)
    width, height = (f"{side:g}" for side in (picture.size.width(), picture.size.height()))
    root.attrib = {"xmlns": _SVG, "xmlns:xlink": _XLINK, "version": "1.1"}
    root.attrib |= {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    ElementTree.ElementTree(root).write(stream, "utf-8", xml_declaration=True)


def drawn(picture: Picture, *, background: bool) -> ElementTree.Element:
    """The `svg` element, with no namespace in its tags."""
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The first that can clip.
    generator.setOutputDevice(buffer)
    generator.setViewBox(QRectF(0, 0, picture.size.width(), picture.size.height()))
    with QPainter(generator) as painter:
        picture.paint(painter, background)
    root = ElementTree.fromstring(buffer.data().data())
    _tidy(root)
    return root


def _tidy(element: ElementTree.Element) -> None:
    """Qt opens a group at each change of pen, and repeats the font on groups with no text."""
    element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
    for child in element:
        _tidy(child)
    element[:] = [c for c in element if len(c) or c.tag not in ("g", "defs", "title", "desc")]
    if link := element.attrib.pop(f"{{{_XLINK}}}href", None):
        element.set("xlink:href", link)
    if element.tag == "text":
        element.set("font-family", _font_lists().get(element.get("font-family", ""), "sans-serif"))
    else:
        element.attrib = {k: v for k, v in element.attrib.items() if not k.startswith("font-")}


@cache
def _font_lists() -> dict[str, str]:
    """Qt names only the first choice of font, which a viewer may not have."""
    lists = {}
    for font, generic in ((sans_font(12), "sans-serif"), (mono_font(12), "monospace")):
        families = dict.fromkeys([QFontInfo(font).family(), *font.families()])
        listed = ", ".join([*(f"'{family}'" for family in families), generic])
        lists |= dict.fromkeys(families, listed)
    return lists
