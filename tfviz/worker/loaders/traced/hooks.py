"""The plug-in that captures a script's functions, Keras models and eager code."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from tfviz.worker import internals
from tfviz.worker.loaders.script.watch import Watch
from tfviz.worker.loaders.traced import failed
from tfviz.worker.loaders.traced.calls import Calls
from tfviz.worker.loaders.traced.eager.recorder import Recorder
from tfviz.worker.loaders.traced.ledger import Ledger
from tfviz.worker.loaders.traced.models.layers import Layers
from tfviz.worker.loaders.traced.models.uses import Uses
from tfviz.worker.loaders.traced.tracing import Tracing
from tfviz.worker.loaders.traced.uncalled import Uncalled


@contextmanager
def installed(watch: Watch) -> Iterator[None]:
    ledger = Ledger(watch)
    layers = Layers(watch.sources)
    tracing = Tracing(watch.sources)
    recorder = Recorder(ledger, layers)
    calls = Calls(ledger, tracing, recorder)
    uses = Uses(ledger, calls, layers, recorder)
    uncalled = Uncalled(ledger, tracing, calls)
    with layers.followed(uses.followed_in), tracing.followed():
        with calls.followed(), uncalled.followed(), recorder.followed():
            yield
        if not internals.ops.executing_eagerly_outside_functions():
            return
        for report in (
            recorder.finish,
            calls.report_failure,
            functools.partial(failed.report, ledger, tracing.failed, calls.naming),
            uses.report,
            uncalled.report,
            recorder.report,
            ledger.close,
        ):
            with ledger.capturing():
                report()
