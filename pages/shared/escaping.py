"""Escaping of user text for elements that render Markdown."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji, icons and arrows are detected after Markdown parsing, so a backslash does not escape them.
_POSTPROCESSED_SYNTAX = re.compile(r":\S|@|www\.|--|<-|->|[<>~]=", re.IGNORECASE)


def escape_markdown(text: object) -> str:
    """Return Markdown that renders `text` literally, on one line."""
    return " ".join(
        _format_code_span(word) if _POSTPROCESSED_SYNTAX.search(word) else _PUNCTUATION.sub(r"\\\g<0>", word)
        for word in str(text).split()
    )


def _format_code_span(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}"
