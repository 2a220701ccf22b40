"""Hands out names that no other node or region has."""


class UniqueNames:
    def __init__(self) -> None:
        self._next_suffix: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._next_suffix:
            name = f"{wanted}_{self._next_suffix[wanted]}"
            self._next_suffix[wanted] += 1
        self._next_suffix[name] = 1
        return name
