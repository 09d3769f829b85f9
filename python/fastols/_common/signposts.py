"""Errors that lead from other libraries' names to ours."""

from typing import TYPE_CHECKING, Any, ClassVar


class Signposted:
    _signposts: ClassVar[dict[str, str]]  # for each foreign attribute, what to use

    if not TYPE_CHECKING:  # or every misspelt attribute would pass

        def __getattr__(self, name: str) -> Any:
            if name in self._signposts:
                raise AttributeError(
                    f"{type(self).__name__} has no {name!r}. Use {self._signposts[name]}."
                )
            return object.__getattribute__(self, name)  # raises the first error again
