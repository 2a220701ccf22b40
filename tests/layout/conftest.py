import pytest

from tfviz.layout.engine import LayoutEngine


@pytest.fixture(scope="package")
def engine():
    engine = LayoutEngine()
    yield engine
    engine.close()
