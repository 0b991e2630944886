import gc
import os
import shutil
import subprocess
from collections import defaultdict
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

_common = {"deadline": None, "suppress_health_check": list(HealthCheck), "print_blob": True}
settings.register_profile("quick", max_examples=25, derandomize=True, database=None, **_common)
settings.register_profile("deep", max_examples=1000, derandomize=False, **_common)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """`deep` is long, so it takes every core unless `-n` says otherwise."""
    may_spread = config.pluginmanager.hasplugin("xdist") and not hasattr(config, "workerinput")
    if may_spread and config.option.hypothesis_profile == "deep" and config.option.numprocesses is None:
        config.option.numprocesses, config.option.dist = "logical", "worksteal"
    return (yield)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run only the cases that the quick suite leaves out")
    parser.addoption("--branches", action="store_true", help="list the branches of the JIT that the tests miss")


def pytest_configure(config):
    option = config.option
    is_deep = option.hypothesis_profile == "deep"
    if is_deep or option.branches:
        from tests.branch_coverage import BranchCoverage

        is_part = option.file_or_dir or option.keyword or option.markexpr or option.deselect or option.collectonly
        config.pluginmanager.register(BranchCoverage(enforced=is_deep and not is_part))


def pytest_collection_finish(session):
    """Or each of Python's full collections would scan every library that the tests import."""
    if session.config.option.hypothesis_profile == "deep":
        gc.freeze()


def pytest_collection_modifyitems(config, items):
    """The quick suite must end in minutes. What it leaves out is run by name, by `deep`, and by `--thorough`."""
    if config.option.hypothesis_profile == "deep":
        _spread_shards(items)
        return
    if (config.option.keyword or config.option.file_or_dir) and not config.option.thorough:
        return
    kept, left = [], []
    cases = defaultdict(count)
    for item in items:
        mark = item.get_closest_marker("thorough")
        one_in = mark and mark.kwargs.get("one_in")
        is_quick = not mark or bool(one_in and next(cases[item.function]) % one_in == 0)
        (left if is_quick == config.option.thorough else kept).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=left)


def _spread_shards(items):
    """Each takes minutes, and xdist gives neighbouring tests to one worker."""
    shards = [item for item in items if "shard" in item.fixturenames]
    items[:] = [item for item in items if item not in shards]
    for index, item in enumerate(sorted(shards, key=lambda item: item.callspec.params["shard"])):
        items.insert(index * len(items) // len(shards) + 2, item)


def unavailable(reason):
    """Users may lack a tool; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def ruby():
    """The path of CRuby 4.0."""
    for candidate in (Path(__file__).parent.parent / ".ruby/bin/ruby", shutil.which("ruby")):
        if candidate and Path(candidate).exists():
            version = subprocess.run([candidate, "-v"], capture_output=True, text=True, check=True).stdout
            if version.startswith("ruby 4.0."):
                return str(candidate)
    return unavailable("needs CRuby 4.0: `make ruby` installs it")


@pytest.fixture(scope="session")
def cruby(ruby):
    """Runs source text under CRuby 4.0, and gives the completed process."""

    def run(source, *options):
        return subprocess.run(
            [ruby, "--disable-gems", "-W0", "-Eutf-8", *options, "-"],
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C.UTF-8"},
            timeout=120,
        )

    return run


@pytest.fixture(scope="session")
def chromium():
    """The path of a Chromium browser."""
    return shutil.which("chromium") or unavailable("needs Chromium on the PATH")
