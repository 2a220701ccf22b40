"""The code asked for a gradient and got None."""

from collections.abc import Iterator

from tfviz.explain.cuts import Cause, Cut, find_cut
from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.naming import listed
from tfviz.graph.entries import Note, NoteKind


def find(evidence: Evidence) -> Iterator[Finding]:
    gave_up = any("No gradients provided" in note.message for note in evidence.notes)
    alike: dict[object, list[tuple[Note, Cut]]] = {}
    for note in evidence.noted(NoteKind.NONE_GRADIENT):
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
