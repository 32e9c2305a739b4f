import pytest
import sklearn.ensemble  # noqa: F401 (loads OpenMP, so that the limit reaches it)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As in a run. Threads that spin beside other test processes take minutes."""
    with threadpool_limits(1):
        yield
