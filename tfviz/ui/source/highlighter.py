"""Colours Python code in the theme's colours."""

import re
from functools import cache
from typing import Any

from PySide6.QtGui import QSyntaxHighlighter

from tfviz.ui.look import look

_COLOURS = {
    "Token.Comment": "muted",
    "Token.Keyword": "variable",
    "Token.Operator.Word": "variable",
    "Token.Literal.String": "good",
    "Token.Literal.Number": "gradient",
    "Token.Name.Function": "accent",
    "Token.Name.Class": "accent",
    "Token.Name.Decorator": "accent",
    "Token.Name.Builtin": "placeholder",
}
_LONG_QUOTES = ("", '"""', "'''")
_OPENERS = re.compile(r"""#.*|"{3}|'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LONGEST_LINE = 500


class Highlighter(QSyntaxHighlighter):
    """Colours only the lines in sight, so that a long file opens at once.

    A line's state is the index of the long quote that is open at its end.
    """

    _in_sight = range(0)

    def colour(self, lines: range) -> None:
        self._in_sight = lines
        for block in map(self.document().findBlockByNumber, lines):
            if block.isValid():
                self.rehighlightBlock(block)

    def highlightBlock(self, text: str) -> None:
        quote = _LONG_QUOTES[max(0, self.previousBlockState())]
        self.setCurrentBlockState(_LONG_QUOTES.index(_open_at_end(quote + text)))
        if self.currentBlock().blockNumber() in self._in_sight:
            line = _ASTRAL.sub("__", text[:_LONGEST_LINE])  # Qt counts these twice.
            for start, token, word in python_lexer().get_tokens_unprocessed(f"{quote}{line}\n"):
                if colour := _colour_name(token):
                    first, end = max(0, start - len(quote)), start + len(word) - len(quote)
                    self.setFormat(first, end - first, getattr(look().theme, colour))


@cache
def python_lexer() -> Any:
    from pygments.lexers.python import PythonLexer  # Slow to import, and to compile.

    return PythonLexer()


@cache
def _colour_name(token: Any) -> str:
    return next((name for kind, name in _COLOURS.items() if str(token).startswith(kind)), "")


def _open_at_end(line: str) -> str:
    position = 0
    while match := _OPENERS.search(line, position):
        position = match.end()
        if match[0] in _LONG_QUOTES:
            position = line.find(match[0], position) + 3
            if position < match.end():
                return match[0]
    return ""
