import pytest
from traces import TraceBuilder


@pytest.fixture
def trace():
    return TraceBuilder()


@pytest.fixture
def data(trace):
    """Ten rows of d.csv, with the columns x and y, read in line 1."""
    return trace.source()
