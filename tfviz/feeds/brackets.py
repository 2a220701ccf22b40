"""Parses the brackets, commas and quotes of a literal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.nesting import Nested, too_deep
from tfviz.feeds.words import quoted

# What numpy and TensorFlow print around a value, and what people write to make one.
WRAPPER = r"(?:(?:np|numpy|tf)\.\w+|array|tensor|constant|float)\("
_TOKEN = re.compile(
    rf"""(?P<call>{WRAPPER})
    | (?P<keyword>shape|dtype)=(?:\([^()]*\)|[^,()]*)
    | (?P<string>b?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|“[^“”]*+”|‘[^‘’]*+’)
    | (?P<mark>[\[\](){{}},;"'])
    | (?P<word>[^\s\[\](){{}},;]+(?:(?<=[\d.])\ ++[+-]\d++\.[\d.e+-]*+j)?)""",
    re.VERBOSE | re.DOTALL,
)
_KEEPS_VALUE = re.compile(
    r"(?:\w+\.)?(?:(?:as)?array|[tT]ensor|constant|(?:b?float|u?int|complex|bool|str|bytes)[\d_]*)\("
)
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[nrt\\'\"])")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_FLOAT_WORDS = (b"nan", b"inf", b"-inf")


@dataclass
class _Group:
    """The inside of one pair of brackets."""

    items: list[Nested] = field(default_factory=list)
    rows: list[Nested] = field(default_factory=list)  # Those that a semicolon has ended.
    commas: bool = False
    spaces: bool = False


class Literal:
    """A parsed literal: its `value`, and what else the text said of its shape."""

    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text)
        self._depth = 0
        self.stated_shape: tuple[int, ...] | None = None
        self.bracketed = False
        top = self._group("")
        self.value: Nested = top.items[0] if len(top.items) == 1 else top.items

    def _fault(self, problem: str) -> FeedError:
        return FeedError(f"The value for {self._name} {problem}")

    def _group(self, opener: str) -> _Group:
        self._depth += 1
        if self._depth > limits.FEED_RANK + 3:  # The top, a wrapper, and one around each value.
            raise too_deep(self._name)
        group, separated = _Group(), True
        for token in self._tokens:
            text = token[0]
            if token["keyword"]:
                if token["keyword"] == "shape":
                    self.stated_shape = tuple(map(int, re.findall(r"\d{1,18}", text)))
                separated = False
            elif text == _CLOSERS.get(opener):
                break
            elif text in _CLOSERS.values():
                raise self._fault(f"has a {text} at character {token.end()} that closes nothing.")
            elif text in (",", ";"):
                if separated:
                    raise self._fault(
                        f"lacks an entry before the {text} at character {token.end()}."
                    )
                separated = True
                group.commas |= text == ","
                if text == ";":
                    group.rows.append(group.items)
                    group.items = []
            else:
                item = self._item(token)
                group.spaces |= not separated and not isinstance(item, list)
                group.items.append(item)
                separated = False
        else:
            if opener:
                raise self._fault(f"has a {opener} that is never closed. Add {_CLOSERS[opener]}.")
        if group.commas and group.spaces:
            raise self._fault(
                "has commas between some entries and only spaces between others. Use one or the "
                "other, a point for decimals, and quotes around text with spaces."
            )
        if group.rows:
            group.items = [*group.rows, group.items] if group.items else group.rows
        self._depth -= 1
        return group

    def _item(self, token: re.Match[str]) -> Nested:
        text = token[0]
        if token["string"]:
            return _unescaped(text.removeprefix("b")[1:-1])
        if token["call"]:
            return self._argument(text)
        if text in _CLOSERS:
            group = self._group(text)
            if text == "(" and len(group.items) == 1 and not group.commas:
                return group.items[0]
            self.bracketed = True
            return group.items
        if token["mark"]:
            raise self._fault(f"has a quote at character {token.end()} that is never closed.")
        if text in ("...", "…"):
            raise self._fault("has ... where entries were left out. Save it as .npy and feed that.")
        if re.match(r"\d,0\d\d(?!\d)", token.string[max(0, token.start() - 2) : token.end()]):
            raise self._fault(
                f"has a comma before {text}, which may group thousands, mark decimals or end an "
                "entry. Write 1000, 1.05 or 1, 50."
            )
        return text.replace(" ", "")  # numpy pads a complex number: 1. +2.j

    def _argument(self, call: str) -> Nested:
        arguments = self._group("(").items
        if not arguments or not _KEEPS_VALUE.fullmatch(call):
            raise self._fault(
                f"calls {quoted(call[:-1])}, but code is never run here. Write the values out."
            )
        first = arguments[0]
        if "float" in call and isinstance(first, bytes) and first.lower() in _FLOAT_WORDS:
            return first.decode()
        if any(isinstance(rest, list) or rest[:1].isdigit() for rest in arguments[1:]):
            raise self._fault(f"needs one list inside {call}…). Put [ ] around its entries.")
        return first


def _unescaped(text: str) -> bytes:
    def character(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        if code.startswith(b"x"):
            return bytes([int(code[1:], 16)])
        return escape[0].decode("unicode_escape").encode()

    return _ESCAPE.sub(character, text.encode(errors="surrogateescape"))
