"""Colours Python code in the theme's colours."""

import re
from functools import cache
from typing import Any

from PySide6.QtGui import QColor, QSyntaxHighlighter

from tfviz.ui.look import look

_COLOURS = {
    "Token.Comment": "faint",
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
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LONGEST_LINE = 2000


class Highlighter(QSyntaxHighlighter):
    """A line's state is the index of the long quote that is open at its end."""

    def highlightBlock(self, text: str) -> None:
        quote = opening = _LONG_QUOTES[max(0, self.previousBlockState())]
        line = _ASTRAL.sub("__", text[:_LONGEST_LINE])  # Qt counts these twice.
        for start, token, word in _lexer().get_tokens_unprocessed(f"{opening}{line}\n"):
            if colour := _colour_name(token):
                shade: QColor = getattr(look().theme, colour)
                first = max(0, start - len(opening))
                self.setFormat(first, start + len(word) - len(opening) - first, shade)
            if word in _LONG_QUOTES[1:] and start >= len(opening) and quote in ("", word):
                quote = "" if quote else word
            elif start == 0 and opening and len(word) > len(opening):  # A docstring, whole.
                quote = ""
        self.setCurrentBlockState(_LONG_QUOTES.index(quote))


@cache
def _lexer() -> Any:
    from pygments.lexers.python import PythonLexer  # Slow to import.

    return PythonLexer()


@cache
def _colour_name(token: Any) -> str:
    return next((name for kind, name in _COLOURS.items() if str(token).startswith(kind)), "")
