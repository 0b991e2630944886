import pytest

from tests.model.scalars.judging import judging


@pytest.fixture(scope="session")
def session_judge(ruby):
    with judging(ruby) as made:
        yield made


@pytest.fixture
def judge(session_judge):
    with session_judge.counting_refusals() as judge:
        yield judge
