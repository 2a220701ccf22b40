"""The code asked for a gradient and got None."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfviz.explain.cuts import Cause, Cut, find_cut
from tfviz.explain.evidence import Evidence
from tfviz.explain.faults import faults, line_behind
from tfviz.explain.finding import Finding
from tfviz.explain.naming import listed
from tfviz.graph.entries import Note, NoteKind

_GAVE_UP = "No gradients provided"
_NONE_AS_TENSOR = r"unsupported operand.*'NoneType'|None values not supported|a value \(None\)"


def find(evidence: Evidence) -> Iterator[Finding]:
    gave_up = any(_GAVE_UP in note.message for note in evidence.notes)
    alike: dict[object, list[tuple[Note, Cut]]] = {}
    for note in _named(evidence):
        cut = _cut(evidence, note)
        # An optimizer tries every variable, and passes over those that are none of its business.
        if gave_up or not note.count or cut.cause is Cause.CUT:
            place = cut.node if cut.cause is not Cause.UNRELATED else ""
            alike.setdefault((note.source, note.detail, cut.cause, place), []).append((note, cut))
    for group in alike.values():
        note, cut = group[0]
        names = listed(list(dict.fromkeys(evidence.name(each.node) for each, _ in group)))
        target = f" of {evidence.name(note.detail)}" if note.detail else ""
        yield Finding(
            "no-gradient",
            f"No gradient for {names}",
            f"The gradient{target} with respect to {names} is None. {cut.reason}",
            cut.repair,
            cut.node,
            cut.path,
            (cut.cause is not Cause.UNRELATED and evidence.source(cut.node)) or note.source,
            "no-gradient",
            fatal=gave_up,
        )
    if not alike:
        yield from _from_the_error(evidence)


def _named(evidence: Evidence) -> Iterator[Note]:
    """A note that names no source stands for the trainable variables whose path is cut."""
    variables = evidence.entry.variables if evidence.entry else ()
    trainable = [variable.name for variable in variables if variable.trainable]
    for note in dict.fromkeys(evidence.noted(NoteKind.NONE_GRADIENT)):
        if note.node:
            yield note
            continue
        names = trainable if evidence.known(note.detail) else []
        cuts = {name: find_cut(evidence, name, note.detail) for name in names}
        broken = [name for name, cut in cuts.items() if cut and cut.cause is not Cause.UNRELATED]
        yield from (replace(note, node=name) for name in broken or ["a variable"])


def _from_the_error(evidence: Evidence) -> Iterator[Finding]:
    """The graph holds no trace of a gradient whose path the tape never saw."""
    for fault in faults(evidence):
        asked = line_behind(evidence, fault, r"\.gradients?\(")
        if fault.says(_GAVE_UP) or (asked and fault.says(_NONE_AS_TENSOR)):
            where = f" from line {asked}" if asked else ""
            yield Finding(
                "no-gradient",
                "A gradient is None",
                f"A gradient{where} is None: no recorded path leads from the variable to the loss.",
                "Compute all of the loss inside the tape's block, with no NumPy on the way. Update"
                " a variable with assign_sub: w = w - step makes a tensor, which no tape watches.",
                source=fault.source,
                lesson="no-gradient",
                fatal=True,
            )


def _cut(evidence: Evidence, note: Note) -> Cut:
    source, target = evidence.known(note.node), evidence.known(note.detail)
    cut = find_cut(evidence, source, target) if source and target else None
    if cut:
        return cut
    name, path = evidence.name(note.node), tuple(filter(None, (source, target)))
    if source and target:
        reason = "A path joins them, but the tape did not record all of it."
        repair = f"Compute it inside the tape's block, and call tape.watch({name}) first."
    else:
        reason = "No path of TensorFlow's ops joins them."
        repair = (
            f"Compute it from {name}, with no NumPy on the way, or leave {name} out of the list."
        )
    return Cut(Cause.UNRELATED, reason, repair, source or target, path)
