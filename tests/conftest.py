import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tfviz.player.link import TENSORFLOW_DEFAULTS

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.update(TENSORFLOW_DEFAULTS | os.environ)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of other people's models is not beside this checkout")
    return CORPUS


@pytest.fixture
def local_player():
    """A player whose worker runs in this process."""
    from tests.local_worker import local_player

    with local_player() as player:
        yield player
