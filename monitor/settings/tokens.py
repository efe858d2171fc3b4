"""Cutting TOML into statements, so that each has a line and one mistake does not hide the next."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_SPACE = r"(?:[^\S\n]|[\u200b\u2060\ufeff])"
_AFTER_TEXT = rf"(?={_SPACE}*(?:[,\]}}=#.\n]|\Z))"
_TOKEN = re.compile(
    rf"""
      (?P<comment> \#[^\n]* )
    | (?P<newline> \n )
    | (?P<space>   {_SPACE}+ )
    | (?P<long>    "{{3}} (?:\\[\s\S]|[^\\])*? "{{3,5}} | '{{3}} [\s\S]*? '{{3,5}} )
    | (?P<double>  (?: "(?:\\.|[^"\\\n])*+" | ["“”„«»] [^\n]*? ["“”«»] ) {_AFTER_TEXT} )
    | (?P<single>  (?: '[^'\n]*+'           | ['‘’‚]   [^\n]*? ['‘’]   ) {_AFTER_TEXT} )
    | (?P<open>    ["“”„«»'‘’‚] [^\n]* )
    | (?P<mark>    [][{{}}=,] )
    | (?P<word>    (?: \$\{{\w+\}} | [^][{{}}=,\#\s"“”„«»'‘\u200b\u2060\ufeff] )+ )
    """,
    re.VERBOSE,
)
_CLOSERS = {"[": "]", "{": "}"}
_HEADING_AHEAD = re.compile(r"\[\[?[A-Za-z_][^\n,]*\]\s*(?:[#\n]|\Z)")
_SETTING_AHEAD = re.compile(r"""\s*(?:[\w. -]+|"[^"\n]*")\s*=""")


class Token(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True, slots=True)
class Statement:
    """One heading or one setting, without comments, line breaks or spaces at its ends."""

    line: int
    tokens: list[Token]
    unclosed: str
    """The bracket that it still lacks at its end, if any."""


def statements(text: str) -> Iterator[Statement]:
    tokens: list[Token] = []
    awaited: list[str] = []
    line = first_line = 1
    for found in _TOKEN.finditer(f"{text}\n"):
        token = Token(found.lastgroup or "", found[0])
        line += token.text.count("\n")
        if token.kind == "newline" and not _goes_on(tokens, awaited, text, found.end()):
            if tokens:
                yield Statement(first_line, stripped(tokens), "".join(awaited[-1:]))
            tokens, awaited, first_line = [], [], line
        elif token.kind in ("space", "newline"):
            tokens += [Token("space", " ")] if tokens else []
        elif token.kind != "comment":
            tokens.append(token)
            if token.text in _CLOSERS:
                awaited.append(_CLOSERS[token.text])
            elif [token.text] == awaited[-1:]:
                awaited.pop()


def stripped(tokens: list[Token]) -> list[Token]:
    solid = [index for index, token in enumerate(tokens) if token.kind != "space"]
    return tokens[solid[0] : solid[-1] + 1] if solid else []


def _goes_on(tokens: list[Token], awaited: list[str], text: str, next_line: int) -> bool:
    """Whether a list or a table in braces carries on over the next line, or was left open."""
    if not awaited or next_line >= len(text) or _HEADING_AHEAD.match(text, next_line):
        return False
    last = next(token for token in reversed(tokens) if token.kind != "space")
    if tokens[0].text == "[" or last.kind == "open":
        return False
    in_braces = awaited[-1] == "}" and last.text in ("{", ",")
    return in_braces or not _SETTING_AHEAD.match(text, next_line)
