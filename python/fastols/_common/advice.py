"""Messages that advise an argument. They keep it as data, so that each interface spells it in its
own way and never has to search text that may quote the user's."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self


class Use(NamedTuple):
    """The advice to pass an argument."""

    name: str
    value: Any

    def in_python(self) -> str:
        shown = repr(self.value)
        if isinstance(self.value, str) and '"' not in shown:
            shown = f'"{shown[1:-1]}"'
        return f"{self.name}={shown}"


class Message(str):
    """The text of an error, warning or note, in Python's spelling, with the parts it is made of.

    >>> Message("Pass ", Use("missing", "drop"), ".")
    'Pass missing="drop".'
    """

    parts: tuple[str | Use, ...]

    def __new__(cls, *parts: str | Use) -> Self:
        flat = tuple(piece for part in parts for piece in getattr(part, "parts", [part]))
        message = super().__new__(cls, _joined(flat, Use.in_python))
        message.parts = flat
        return message

    @staticmethod
    def of(error: BaseException) -> Message:
        """The message of any exception or warning."""
        first = error.args[0] if error.args else None
        return first if isinstance(first, Message) else Message(str(error))

    @property
    def advice(self) -> list[Use]:
        return [part for part in self.parts if isinstance(part, Use)]

    def spelled(self, spell: Callable[[Use], str]) -> str:
        """The text with another spelling of its advice."""
        return _joined(self.parts, spell)


def _joined(parts: tuple[str | Use, ...], spell: Callable[[Use], str]) -> str:
    return "".join(spell(part) if isinstance(part, Use) else part for part in parts)
