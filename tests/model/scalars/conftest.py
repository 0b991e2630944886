import pytest

from tests.model.scalars.judging import judging


@pytest.fixture(scope="session")
def judge(ruby):
    with judging(ruby) as made:
        yield made
