import psutil

from tests.layout.models import chain, every_scope
from tfviz.layout.engine import LayoutEngine


def dot_processes():
    children = psutil.Process().children()
    living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return {child for child in living if "tfviz.layout.dot_process" in child.cmdline()}


def test_a_newer_request_supersedes_an_older_one(engine):
    large = chain([f"n{index}" for index in range(2000)])
    older = engine.lay_out(large, every_scope(large))
    newer = engine.lay_out(chain(["only"]), set())
    assert [item.id for item in newer.result().items] == ["x", "only"]
    assert older.cancelled()


def test_dot_starts_on_demand_starts_again_after_a_crash_and_ends_on_close():
    others = dot_processes()
    engine = LayoutEngine()
    assert dot_processes() == others
    engine.lay_out(chain(["a"]), set()).result()
    (first,) = dot_processes() - others
    first.kill()
    first.wait()

    engine.lay_out(chain(["b"]), set()).result()
    assert dot_processes() == others, "a scope like one seen before needs no dot"
    assert len(engine.lay_out(chain(["a", "b"]), set()).result().edges) == 2
    engine.close()
    assert dot_processes() == others
