"""The benchmark runs, checks and reports. How fast is for it to say, not for a test."""

import json

import pytest


@pytest.fixture
def bench(project, tmp_path):
    def with_options(*options):
        path = tmp_path / "bench.json"
        done = project.run(
            project.build / "benchmarks/bench", "--pool", 1, "--json", path, *options
        )
        return done, json.loads(path.read_text()) if done.returncode == 0 else None

    return with_options


def test_reports_each_job_with_the_bytes_that_it_must_move(bench, backend):
    options = [
        "--functors",
        "dotc,cg_update",
        "--variants",
        "c",
        "--layouts",
        "contiguous,interleaved",
    ]
    done, report = bench("--backend", backend, *options, "--passes", 2, "1001x3")
    assert done.returncode == 0, done.stderr
    dotc, update = (2 * 8 * 1001 + 16) * 3, (6 * 8 * 1001 + 16) * 3
    assert [line["bytes"] for line in report["lines"]] == [dotc, dotc, update, update]
    assert all(
        line["us"] > 0 and line["floor_us"] > report["launch_us"] for line in report["lines"]
    )
    assert done.stdout.count("1001x3") == 4
    if backend == "cuda":
        assert set(report["lines"][0]["peers"]) == {"cuBLAS", "CUB"}


@pytest.mark.parametrize(
    ("functors", "variants", "layouts", "lines"),
    [
        ("sum,max,argmax,stats", "s,i64", "contiguous", 8),
        ("scan_sum", "s,d,i32", "contiguous,exclusive-backward", 6),
        ("norm2", "z", "reproducible", 1),
    ],
)
def test_checks_the_other_families(bench, backend, functors, variants, layouts, lines):
    options = ["--functors", functors, "--variants", variants, "--layouts", layouts]
    done, report = bench("--backend", backend, *options, "20001x1")
    assert done.returncode == 0, done.stderr
    assert len(report["lines"]) == lines
    assert backend == "cpu" or report["lines"][0]["peers"]


def test_times_host_arrays(bench, project):
    project.need("cuda")
    done, report = bench("--host-arrays", 1)
    assert done.returncode == 0, done.stderr
    assert [line["layout"] for line in report["lines"]] == ["pinned", "pageable"]


def test_times_the_block_forms(bench, project):
    project.need("cuda")
    done, report = bench("--blocks", "5x1,9x12", "--variants", "s,z", "1001x1")
    assert done.returncode == 0, done.stderr
    assert [line["functor"] for line in report["lines"]] == 2 * (
        2 * ["block_dotc"] + 2 * ["block_axpy"]
    )


def test_times_a_whole_solve(bench, project):
    project.need("cuda")
    done, report = bench("--solve", 4)
    assert done.returncode == 0, done.stderr
    assert [(line["n"], list(line["peers"])) for line in report["lines"]] == [
        (12 * 4**4, ["cuBLAS"])
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["12by3"], "12by3"),
        (["0x3"], "positive"),
        (["--functors", "nope"], "nope"),
        (["--pool"], "needs a value"),
    ],
)
def test_a_bad_option_is_named(bench, options, cause):
    done, _ = bench(*options)
    assert done.returncode == 1
    assert cause in done.stderr
