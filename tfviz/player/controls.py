"""The ways of moving through a run: step, back, run and their kin."""

from collections.abc import Callable, Iterable, Set

from tfviz.graph.nodes import RegionKind
from tfviz.player import stepping
from tfviz.player.breaks import Breaks
from tfviz.player.transport import Transport
from tfviz.player.view import View
from tfviz.recording.stopping import StopRule


class Controls:
    def __init__(
        self, transport: Transport, view: View, breaks: Breaks, may_run: Callable[[], None]
    ) -> None:
        self._transport = transport
        self._view = view
        self._breaks = breaks
        self._may_run = may_run  # Raises, with the reason, if nothing can run now.
        self._cached_stops: tuple[tuple[object, ...], frozenset[str]] = ((), frozenset())

    @property
    def current_node(self) -> str:
        """The op of the step at the cursor; empty at the start."""
        cursor = self._transport.cursor
        return self._transport.recording.steps[cursor - 1].node if cursor else ""

    def step(self) -> None:
        """To the next node that can be seen."""
        self._forward(lambda: self._stops(self._view.opened))

    def step_into(self) -> None:
        """To the next node, opening the scopes that hide it."""
        self._forward(lambda: self._stops(stepping.all_scopes(self._view.folding)))
        self._transport.in_turn(lambda: self._view.set_open(self._scopes_here()))

    def step_over(self) -> None:
        """To the next node of this scope, taking each scope inside it as one."""
        self._forward(lambda: self._stops(self._view.opened.intersection(self._scopes_here())))

    def step_out(self) -> None:
        """To the end of the innermost open scope that is still running."""

        def ends() -> Iterable[str]:
            folding, recording = self._view.folding, self._transport.recording
            around = [scope for scope in self._scopes_here() if scope in self._view.opened]
            ends = (stepping.end_of(folding, scope, recording) for scope in around)
            return next((end for end in ends if self.current_node not in end), ())

        self._forward(ends)

    def run(self) -> None:
        """To the end, or to a breakpoint."""
        self._forward(lambda: ())

    def run_to(self, name: str) -> None:
        """To the next step of a node, or to the end of a scope."""

        def ends() -> Iterable[str]:
            recording = self._transport.recording
            if name in recording.graph.nodes:
                return [name]
            return stepping.end_of(self._view.folding, name, recording)

        self._forward(ends)

    def back(self) -> None:
        """To the previous node that can be seen."""

        def move() -> None:
            stops = self._stops(self._view.opened)
            steps = self._transport.recording.steps
            earlier = range(self._transport.cursor - 1, 0, -1)
            self._transport.seek(next((at for at in earlier if steps[at - 1].node in stops), 0))

        self._transport.in_turn(move)

    def go_to(self, position: int) -> None:
        """To where so many steps have run, executing ops if they have not yet."""

        def move() -> None:
            if position <= len(self._transport.recording.steps):
                self._transport.seek(position)
            else:
                self._may_run()
                self._transport.advance(StopRule(position=position))

        self._transport.in_turn(move)

    def go_to_round(self, loop: str, number: int) -> None:
        """To the end of a recorded round of a loop's body, counted from 1."""

        def move() -> None:
            recording = self._transport.recording
            starts = recording.rounds(loop, self._transport.cursor)
            if not 1 <= number <= len(starts):
                return
            position = starts[number - 1]
            around = recording.graph.regions_around(loop)
            depth = sum(region.kind is RegionKind.LOOP for region in around)
            this_round = recording.steps[position].iteration[:depth]
            steps = recording.steps
            while position < len(steps) and steps[position].iteration[:depth] == this_round:
                position += 1
            self._transport.seek(position)

        self._transport.in_turn(move)

    def _forward(self, ends: Callable[[], Iterable[str]]) -> None:
        self._may_run()
        self._transport.in_turn(lambda: self._transport.advance(self._breaks.rule(ends())))

    def _scopes_here(self) -> list[str]:
        node = self.current_node
        return stepping.scopes_around(self._view.folding, node) if node else []

    def _stops(self, opened: Set[str]) -> frozenset[str]:
        folding, recording = self._view.folding, self._transport.recording
        if self._cached_stops[0] != (folding, opened, recording.planned):
            stops = stepping.stops(folding, opened, recording)
            self._cached_stops = (folding, opened, recording.planned), stops
        return self._cached_stops[1]
