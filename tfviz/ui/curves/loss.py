"""Guesses which tensor is the loss, so that training has a curve without being asked."""

import re

from tfviz.graph.nodes import TensorRef
from tfviz.player.player import Player

_LOSS = re.compile("loss|cost|error|entropy", re.IGNORECASE)


def likely_loss(player: Player) -> TensorRef | None:
    """A fetched scalar named like one, else what is differentiated, else any fetched scalar."""
    graph = player.graph
    scalars = [
        output
        for output in player.outputs
        if output.tensor.slot >= 0
        and "float" in (spec := graph.spec(output.tensor)).dtype
        and not spec.shape
    ]
    needed = player.recording.needed
    candidates = [
        *(output.tensor for output in scalars if _LOSS.search(output.name)),
        *(
            TensorRef(link.target)
            for link in graph.gradients
            if link.target in needed and link.values.node in needed
        ),
        *(output.tensor for output in scalars),
    ]
    return candidates[0] if candidates else None


def pin_loss(player: Player) -> None:
    """Before the first training; later, only if there would be no curve at all."""
    training, loss = player.training, likely_loss(player)
    has_curve = training.count and any(pin.node in player.graph.nodes for pin in training.pins)
    if loss and loss not in training.pins and not has_curve:
        training.toggle_pin(loss)
