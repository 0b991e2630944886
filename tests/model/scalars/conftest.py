import pytest

from tests.model.scalars.judging import Judge, serving


@pytest.fixture(scope="session")
def server(ruby):
    with serving(ruby) as process:
        yield process


@pytest.fixture
def judge(server):
    """Each test has its own, since a world keeps all the code that it has run."""
    judge = Judge(server)
    yield judge
    judge.check_refusals()
