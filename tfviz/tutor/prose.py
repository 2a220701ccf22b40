"""A lesson's Markdown, with [[links]] to nodes and {{values}} from the run."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tfviz.player.player import Player
from tfviz.recording.summary import Absence
from tfviz.tutor.faults import LessonError, located
from tfviz.tutor.jobs import Job
from tfviz.tutor.naming import item_named
from tfviz.tutor.readings import Reading, say

NODE_SCHEME = "node:"
MISSING = "missing"  # The class of a value that the run does not hold.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["image", "lheading"])

_MARK = re.compile(r"\[\[(?P<node>[^\W\d][^\s\[\],]*)\]\]|\{\{(?P<value>[^{}]+)\}\}")


class Shown(NamedTuple):
    """Prose as it reads in one run."""

    html: str = ""
    items: tuple[str, ...] = ()  # The cards and scopes that it speaks of.


@dataclass(frozen=True)
class Prose:
    text: str = ""
    line: int = 0

    @classmethod
    def parse(cls, text: str, line: int) -> "Prose":
        prose = cls(text, line)
        for token in _texts(_MARKDOWN.parse(text)) if "{{" in text else ():
            for mark in _MARK.finditer(token.content):
                if mark["value"]:
                    Reading.parse(mark["value"], prose._line_of(mark[0]))
            if "{{" in _MARK.sub("", token.content):
                raise LessonError("A “{{” needs its “}}” on the same line.", prose._line_of("{{"))
        return prose

    def show(self, player: Player | None, *, inline: bool = False) -> Job[Shown]:
        """With no player, as it reads while the model opens: no links, and gaps for values."""
        tokens = _MARKDOWN.parseInline(self.text) if inline else _MARKDOWN.parse(self.text)
        items: list[str] = []
        for token in _texts(tokens):
            pieces, end = [], 0
            for mark in _MARK.finditer(token.content):
                pieces.append(html.escape(token.content[end : mark.start()]))
                end, line = mark.end(), self._line_of(mark[0])
                if player is None:
                    pieces.append(f"<b>{html.escape(mark['node'] or '…')}</b>")
                elif mark["node"]:
                    with located(line):
                        items.append(item_named(player, mark["node"]))
                    target = NODE_SCHEME + quote(items[-1], safe="")
                    pieces.append(f'<a href="{target}">{html.escape(mark["node"])}</a>')
                else:
                    pieces.append((yield from _value(player, Reading.parse(mark["value"], line))))
            token.type = "html_inline"
            token.content = "".join(pieces) + html.escape(token.content[end:])
        markup = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
        return Shown(markup, tuple(dict.fromkeys(items)))

    def _line_of(self, mark: str) -> int:
        return self.line + self.text.count("\n", 0, max(self.text.find(mark), 0))


def _value(player: Player, reading: Reading) -> Job[str]:
    summary = yield from reading.read(player)
    missing = summary.absence in (Absence.UNINITIALIZED, Absence.UNKNOWN)
    return f'<span class="{MISSING if missing else "value"}">{html.escape(say(summary))}</span>'


def _texts(tokens: list[Token]) -> Iterator[Token]:
    return (child for token in tokens for child in token.children or () if child.type == "text")
