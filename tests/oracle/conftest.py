import json
import shlex

import pytest

from refjit.oracle.diff import diff


@pytest.fixture
def plain(ruby):
    return f"{shlex.quote(ruby)} --disable-gems"


@pytest.fixture
def faulty(plain, tmp_path):
    """An engine in which Integer#pred does something else."""

    def engine(body):
        (tmp_path / "fault.rb").write_text(f"class Integer\n  def pred\n    {body}\n  end\nend\n")
        return f"{plain} -r {shlex.quote(str(tmp_path / 'fault.rb'))}"

    return engine


@pytest.fixture
def run(tmp_path):
    def run(engine, *sources, **options):
        paths = [tmp_path / f"my program {index}.rb" for index in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_bytes(source.encode(errors="surrogateescape"))
        *findings, summary = diff(engine, options.pop("paths", paths), out=tmp_path / "out", **options)
        assert summary.findings == len(findings)
        assert json.loads(json.dumps(summary.as_json()))["version"] == 1
        return findings, summary

    return run


@pytest.fixture
def faulty_jit(plain, tmp_path):
    """CRuby with YJIT, and with definitions that it has only while that is on."""

    def engine(definitions):
        (tmp_path / "jit_fault.rb").write_text(f"if RubyVM::YJIT.enabled?\n{definitions}\nend\n")
        return f"{plain} -r {shlex.quote(str(tmp_path / 'jit_fault.rb'))} --yjit"

    return engine
