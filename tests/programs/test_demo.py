"""The demo against a dense solve in NumPy, and against published figures where the files are."""

import functools
import itertools
import re
import struct

import numpy as np
import pytest

SOLVERS = ["cg", "bicgstab", "gcr", "mixed", "mixed --sloppy half", "mixed --sloppy fixed16"]
EXTENTS = (2, 3, 2, 4)  # x, y, z, t
EVEN_EXTENTS = (4, 2, 2, 4)  # on which CG takes the even-odd operator
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMAS = [*(np.kron(PAULI[1], sigma) for sigma in PAULI), np.kron(PAULI[2], np.eye(2))]

# Spatial and temporal plaquette, link trace, and the pion correlator at kappa = 0.12.
MILC_SAMPLES = {
    "lat.sample.l8888": """1.7790021544584596 1.7823592881385857 -6.4563862036388919e-04
        1.441408457e+01 6.953033507e-01 7.211693969e-02 8.906219964e-03
        1.913830970e-03 6.843009168e-03 6.152745708e-02 6.519839934e-01""",
    "lat.sample.l4448": """1.72374828079745 1.69058606541661 0.0692165900605855
        1.456059121e+01 7.042458727e-01 7.852772533e-02 1.081021223e-02
        3.032576459e-03 8.663676258e-03 6.687947073e-02 6.480028760e-01""",
}

# The sum of |x|^2 over the 12 sources, for each shift, on lat.sample.l4448 at kappa = 0.12.
MILC_SHIFTS = {
    "0.1": 2.180790890e01,
    "0": 4.995427773e01,
    "1": 3.225252663e00,
    "0.01": 4.331312365e01,
}

# Meson correlators on lat.sample.l4448 at kappa = 0.12, by channel, momentum and time.
MILC_MESONS = {
    (15, 1, 0, 0, 1): 5.341047692e-01 + 2.952905947e-03j,
    (1, 0, 0, 0, 2): 6.623907994e-02,
    (7, 0, 1, -1, 1): 3.874879008e-01 - 6.739874599e-03j,
    (0, 1, 1, 1, 3): -6.773940721e-05 + 5.712065657e-06j,
    (10, 0, 0, 1, 7): 4.338555334e-01 + 4.087820178e-03j,
}


@functools.cache
def links(extents=EXTENTS):
    """Random SU(3) matrices, as [t, z, y, x, mu, row, column]."""
    parts = np.random.default_rng(3).normal(size=(2, *extents[::-1], 4, 3, 3))
    unitary = np.linalg.qr(parts[0] + 1j * parts[1])[0]
    return (unitary / np.linalg.det(unitary)[..., None, None] ** (1 / 3)).astype("complex64")


def milc_file(u):
    words = u.ravel().view("uint32").astype("uint64")
    turns = [np.arange(words.size, dtype="uint64") % period for period in (29, 31)]
    sums = [int(np.bitwise_xor.reduce(words << t | words >> (32 - t))) & 0xFFFFFFFF for t in turns]
    header = struct.pack("<5i64si2I", 20103, *u.shape[3::-1], b"", 0, *sums)
    return header + words.astype("<u4").tobytes()


@functools.cache
def dense_operator(kappa, extents=EXTENTS):
    u = links(extents).astype(complex)
    sites = np.arange(np.prod(extents)).reshape(extents[::-1])
    hops = np.zeros((sites.size, 12, sites.size, 12), complex)
    for mu, gamma in enumerate(GAMMAS):
        ahead = np.roll(sites, -1, 3 - mu).ravel()
        for site, link in enumerate(u[..., mu, :, :].reshape(-1, 3, 3)):
            hops[site, :, ahead[site]] += np.kron(np.eye(4) - gamma, link)
            hops[ahead[site], :, site] += np.kron(np.eye(4) + gamma, link.conj().T)
    one = np.eye(12 * sites.size)
    return one - kappa * hops.reshape(one.shape)


@functools.cache
def dense_solution(kappa, extents=EXTENTS):
    m = dense_operator(kappa, extents)
    return np.linalg.solve(m, np.eye(len(m), 12))


@functools.cache
def dense_figures(kappa, extents=EXTENTS):
    u, sites = links(extents).astype(complex), np.prod(extents)
    solution = dense_solution(kappa, extents)

    def plaquette(mu, nu):
        a, b = u[..., mu, :, :], u[..., nu, :, :]
        return ((a @ np.roll(b, -1, 3 - mu)) * (b @ np.roll(a, -1, 3 - nu)).conj()).real.sum()

    spatial = (plaquette(0, 1) + plaquette(0, 2) + plaquette(1, 2)) / 3 / sites
    temporal = sum(plaquette(mu, 3) for mu in range(3)) / 3 / sites
    trace = np.trace(u, axis1=-2, axis2=-1).real.mean() / 3
    return [spatial, temporal, trace, *(abs(solution) ** 2).reshape(extents[3], -1).sum(1)]


@functools.cache
def dense_spectrum(kappa):
    """The eigenvalues of M^H M in ascending order, and its eigenvectors."""
    m = dense_operator(kappa)
    return np.linalg.eigh(m.conj().T @ m)


def dense_shift_figure(kappa, shift):
    values, vectors = dense_spectrum(kappa)
    return (abs(vectors[:12] / (values + shift)) ** 2).sum()


@pytest.fixture
def demo(project):
    return functools.partial(project.run, project.build / "examples/wilson/demo")


@pytest.fixture
def gauge(tmp_path):
    path = tmp_path / "champ de jauge é"
    path.write_bytes(milc_file(links()))
    return path


def figures(done):
    assert (done.returncode, done.stderr) == (0, "")
    pattern = (
        r"^(?:\w+ plaquette|link trace|pion \d+|shift \S+|eigenvalue \d+): (-?\d\.\d{16}e[-+]\d+)$"
    )
    return [float(text) for text in re.findall(pattern, done.stdout, re.MULTILINE)]


def assert_figures(done, wanted):
    np.testing.assert_allclose(figures(done)[:3], wanted[:3], rtol=1e-12)
    np.testing.assert_allclose(figures(done)[3:], wanted[3:], rtol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_agrees_with_a_dense_solve(demo, gauge, backend, solver):
    done = demo(
        "--gauge", gauge, "--kappa", 0.11, "--backend", backend, "--solver", *solver.split()
    )
    assert_figures(done, dense_figures(0.11))
    assert f"back end: {backend}" in done.stdout


@pytest.fixture
def milc_sample(project, backend):
    """A path and its figures. The CPU takes the smaller lattice, which costs an eighth as much."""
    name = "lat.sample.l8888" if backend == "cuda" else "lat.sample.l4448"
    return project.sample(f"lattices/{name}"), [float(text) for text in MILC_SAMPLES[name].split()]


@pytest.mark.parametrize("solver", SOLVERS)
def test_on_a_milc_sample(demo, milc_sample, backend, solver):
    path, wanted = milc_sample
    done = demo("--gauge", path, "--backend", backend, "--solver", *solver.split())
    assert_figures(done, wanted)


def assert_the_same_everywhere(project, backend, ranks, wanted, *options):
    command = [project.build / "examples/wilson/demo", "--reproducible", *options]
    first = project.run(*command, "--backend", "cpu")
    assert_figures(first, wanted)
    for launcher in [[]] * (backend != "cpu") + list(map(project.mpirun, ranks)):
        printed = project.succeed(*launcher, *command, "--backend", backend)
        assert printed.splitlines()[2:] == first.stdout.splitlines()[2:]


@pytest.mark.parametrize("solver", SOLVERS)
def test_reproducible_on_any_ranks(project, gauge, backend, solver):
    options = ["--gauge", gauge, "--kappa", 0.11, "--solver", *solver.split()]
    # Three ranks have unequal shares. Four have one time slice each, which is both of their edges.
    ranks = [3, 4] if solver in ("cg", "mixed --sloppy fixed16") else [3]
    assert_the_same_everywhere(project, backend, ranks, dense_figures(0.11), *options)


@pytest.mark.parametrize("solver", [s for s in SOLVERS if s.startswith(("cg", "mixed"))])
def test_the_even_odd_solvers_on_any_ranks(project, tmp_path, backend, solver):
    (tmp_path / "even").write_bytes(milc_file(links(EVEN_EXTENTS)))
    options = ["--gauge", tmp_path / "even", "--kappa", 0.11, "--solver", *solver.split()]
    assert_the_same_everywhere(project, backend, [3], dense_figures(0.11, EVEN_EXTENTS), *options)


def test_the_pion_example(project, tmp_path, xp):
    if xp.name.startswith("torch"):
        pytest.skip("the example is for NumPy and CuPy")
    (tmp_path / "even").write_bytes(milc_file(links(EVEN_EXTENTS)))
    script = (project.root / "examples/python/pion.py").read_text()
    done = project.python(script, tmp_path / "even", *["--gpu"] * xp.on_gpu)
    got = re.findall(r"^pion \d+: (\S+)$", done.stdout, re.MULTILINE)
    assert list(map(float, got)) == pytest.approx(dense_figures(0.12, EVEN_EXTENTS)[3:], rel=1e-8)


def test_reproducible_on_a_milc_sample(project, milc_sample, backend):
    path, wanted = milc_sample
    assert_the_same_everywhere(project, backend, [2, 4], wanted, "--gauge", path)


@pytest.mark.parametrize("shifts", ["0", "0.3", "1,0,1e-2,1.0,50", ".5,0.25,1e-17,1e6", "1e100,0"])
def test_shifts_agree_with_dense_solves(demo, gauge, backend, shifts):
    options = ["--solver", "multishift", "--shifts", shifts]
    done = demo("--gauge", gauge, "--kappa", 0.11, "--backend", backend, *options)
    wanted = [dense_shift_figure(0.11, float(shift)) for shift in shifts.split(",")]
    assert_figures(done, dense_figures(0.11)[:3] + wanted)
    assert re.findall(r"^shift (.*):", done.stdout, re.MULTILINE) == shifts.split(",")


def test_shifts_on_a_milc_sample(demo, project, backend):
    options = ["--solver", "multishift", "--shifts", ",".join(MILC_SHIFTS), "--backend", backend]
    done = demo("--gauge", project.sample("lattices/lat.sample.l4448"), *options)
    np.testing.assert_allclose(figures(done)[3:], list(MILC_SHIFTS.values()), rtol=1e-8)


def test_shifts_are_reproducible_on_any_ranks(project, gauge, backend):
    options = ["--gauge", gauge, "--kappa", 0.11, "--solver", "multishift", "--shifts", "2,0.1,0.5"]
    wanted = [dense_shift_figure(0.11, shift) for shift in (2, 0.1, 0.5)]
    assert_the_same_everywhere(project, backend, [3], dense_figures(0.11)[:3] + wanted, *options)


def test_shifts_that_converge_at_once_stay_finite(demo, gauge, backend):
    options = ["--solver", "multishift", "--shifts", "3,0,1", "--backend", backend]
    assert figures(demo("--gauge", gauge, "--kappa", 0, *options))[3:] == [0.75, 12, 3]


@pytest.mark.parametrize("shifts", ["", "0,,1", "0.1,", "0.1;1", "1,-0.5", "nan", "1,inf"])
def test_bad_shifts_are_named(demo, shifts):
    done = demo("--solver", "multishift", "--shifts", shifts)
    assert done.returncode == 1
    assert "--shifts needs numbers" in done.stderr
    assert f"'{shifts}'" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--solver", "multishift"], "needs --shifts"),
        (["--shifts", "1"], "only for --solver multishift"),
        (["--solver", "multishift", "--shifts", "0,1", "--max-iterations", 10], "did not converge"),
        (["--solver", "multishift", "--shifts", "0,1", "--kappa", 1e300], "did not converge"),
    ],
)
def test_shifts_that_cannot_be_solved_are_an_error(demo, gauge, options, cause):
    done = demo("--gauge", gauge, *options)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "shift " not in done.stdout


def with_eigenvalues(kappa, count):
    return [*dense_figures(kappa)[:3], *dense_spectrum(kappa)[0][:count]]


@pytest.mark.parametrize(("kappa", "count"), [(0.11, 1), (0.2, 17), (0, 3)])
def test_eigenvalues_agree_with_numpy(demo, gauge, backend, kappa, count):
    done = demo("--gauge", gauge, "--kappa", kappa, "--backend", backend, "--eigenvalues", count)
    np.testing.assert_allclose(figures(done), with_eigenvalues(kappa, count), rtol=1e-11)


def test_eigenvalues_are_reproducible_on_any_ranks(project, gauge, backend):
    options = ["--gauge", gauge, "--kappa", 0.11, "--eigenvalues", 2]
    assert_the_same_everywhere(project, backend, [3], with_eigenvalues(0.11, 2), *options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([0], "from 1 to 48, not '0'"),
        ([2, "--mesons", 1], "takes no --mesons"),
        ([2, "--max-iterations", 3], "did not converge"),
        ([2, "--kappa", 1e300], "did not converge"),
    ],
)
def test_eigenvalues_that_cannot_be_found_are_an_error(demo, gauge, options, cause):
    done = demo("--gauge", gauge, "--eigenvalues", *options)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "eigenvalue " not in done.stdout


def mesons(printed):
    lines = re.findall(r"^meson (.*): (\S+) (\S+)$", printed, re.MULTILINE)
    return {tuple(map(int, key.split())): complex(float(a), float(b)) for key, a, b in lines}


def dense_mesons(kappa, max_p2):
    s = dense_solution(kappa).reshape(*EXTENTS[::-1], 12, 12)
    gamma_5 = np.kron(functools.reduce(np.matmul, GAMMAS), np.eye(3))
    coordinates = np.indices(EXTENTS[2::-1])[::-1].T.swapaxes(0, 2)  # [z, y, x, axis]
    wanted = {}
    for channel in range(16):
        factors = (gamma for mu, gamma in enumerate(GAMMAS) if channel >> mu & 1)
        g = np.kron(functools.reduce(np.matmul, factors, np.eye(4)), np.eye(3))
        product = g @ s @ g.conj().T @ gamma_5 @ s.conj().swapaxes(-1, -2) @ gamma_5
        traces = np.trace(product, axis1=-2, axis2=-1)
        for p in itertools.product(range(-2, 3), repeat=3):
            phases = np.exp(-2j * np.pi * coordinates @ (np.array(p) / EXTENTS[:3]))
            sums = (traces * phases).sum((1, 2, 3)) if np.dot(p, p) <= max_p2 else []
            wanted |= {(channel, *p, t): value for t, value in enumerate(sums)}
    return wanted


def test_mesons_agree_with_a_dense_solve_on_any_ranks(project, gauge, backend):
    options = ["--gauge", gauge, "--kappa", 0.11, "--mesons", 4]
    wanted = dense_mesons(0.11, 4)
    for launcher in ([], project.mpirun(3)):
        command = [
            *launcher,
            project.build / "examples/wilson/demo",
            *options,
            "--backend",
            backend,
        ]
        assert mesons(project.succeed(*command)) == pytest.approx(wanted, abs=1e-9)
    assert_the_same_everywhere(project, backend, [2], dense_figures(0.11), *options)


@pytest.mark.parametrize(
    ("ranks", "solver"), [(1, "cg"), (2, "cg"), (3, "gcr"), (2, "mixed --sloppy fixed16")]
)
def test_nccl_ranks_print_what_one_cpu_process_does(project, gauge, ranks, solver):
    project.need_nccl()
    command = [project.build / "examples/wilson/demo", "--reproducible", "--mesons", 1]
    command += ["--gauge", gauge, "--kappa", 0.11, "--solver", *solver.split()]
    wanted = project.succeed(*command, "--backend", "cpu").splitlines()[2:]
    assert project.succeed(*project.mpirun(ranks), *command, "--nccl").splitlines()[2:] == wanted


def dense_nucleon(kappa):
    return nucleon_of(dense_solution(kappa).reshape(EXTENTS[3], -1, 4, 3, 4, 3))


def nucleon_of(s):
    a = GAMMAS[1] @ GAMMAS[3] @ functools.reduce(np.matmul, GAMMAS)
    parity, correlator = (np.eye(4) + GAMMAS[3]) / 2, 0
    for sink, source in itertools.product(itertools.permutations(range(3)), repeat=2):
        sign = np.linalg.det(np.eye(3)[list(sink)] @ np.eye(3)[list(source)])
        # The quarks are u, d and u. Each u of the sink comes from either of the source.
        for exchange, labels in ((1, "txiI,txjJ,txkK"), (-1, "txiK,txjJ,txkI")):
            quarks = [s[:, :, :, c, :, d] for c, d in zip(sink, source[::exchange], strict=True)]
            operands = [a, a.conj(), parity, *quarks]
            correlator += sign * exchange * np.einsum(f"ij,IJ,Kk,{labels}->t", *operands)
    return correlator


def nucleon(printed):
    lines = re.findall(r"^nucleon \d+: (\S+) (\S+)$", printed, re.MULTILINE)
    return [complex(float(a), float(b)) for a, b in lines]


def test_the_nucleon_agrees_with_a_dense_solve_on_any_ranks(project, gauge, backend):
    command = [project.build / "examples/wilson/demo", "--gauge", gauge, "--kappa", 0.11]
    for launcher in ([], project.mpirun(3)):
        printed = project.succeed(*launcher, *command, "--baryons", "--backend", backend)
        np.testing.assert_allclose(nucleon(printed), dense_nucleon(0.11), rtol=1e-8, atol=1e-12)


def test_the_nucleon_on_a_milc_sample(demo, project, backend):
    """NumPy sums the series of 1 / (1 - kappa D)."""
    sample, kappa = project.sample("lattices/lat.sample.l4448"), 0.08
    u = np.fromfile(sample, ">c8", offset=96).astype(complex).reshape(8, 4, 4, 4, 4, 1, 3, 3)
    term = np.zeros((8, 4, 4, 4, 4, 3, 12), complex)
    term[0, 0, 0, 0] = np.eye(12).reshape(4, 3, 12)
    solution = term

    def spun(matrix, field):
        return (matrix @ field.reshape(-1, 4, 36)).reshape(field.shape)

    while abs(term).max() > 1e-13:
        hops = 0
        for mu, gamma in enumerate(GAMMAS):
            link = u[:, :, :, :, mu]
            hops += spun(np.eye(4) - gamma, link @ np.roll(term, -1, 3 - mu))
            hops += spun(np.eye(4) + gamma, np.roll(link.conj().mT @ term, 1, 3 - mu))
        term = kappa * hops
        solution = solution + term
    done = demo("--gauge", sample, "--kappa", kappa, "--baryons", "--backend", backend)
    wanted = nucleon_of(solution.reshape(8, -1, 4, 3, 4, 3))
    np.testing.assert_allclose(nucleon(done.stdout), wanted, rtol=1e-5)


def test_the_nucleon_is_gauge_invariant(demo, tmp_path, backend):
    g = links()[..., 0, :, :].astype(complex)[::-1]
    ahead = np.stack([np.roll(g, -1, 3 - mu) for mu in range(4)], -3)
    transformed = g[..., None, :, :] @ links() @ ahead.conj().swapaxes(-1, -2)
    (tmp_path / "other").write_bytes(milc_file(transformed.astype("complex64")))
    done = demo("--gauge", tmp_path / "other", "--kappa", 0.11, "--baryons", "--backend", backend)
    np.testing.assert_allclose(nucleon(done.stdout), dense_nucleon(0.11), rtol=1e-4)


def test_nccl_is_for_the_gpu(demo):
    assert "--nccl joins GPUs" in demo("--nccl", "--backend", "cpu").stderr


def test_mesons_on_a_milc_sample(demo, project, backend):
    sample = project.sample("lattices/lat.sample.l4448")
    got = mesons(demo("--gauge", sample, "--mesons", 3, "--backend", backend).stdout)
    assert len(got) == 16 * 27 * 8
    assert {key: got[key] for key in MILC_MESONS} == pytest.approx(MILC_MESONS, rel=1e-8, abs=0)


def test_plain_sums_on_several_ranks(project, gauge, backend):
    command = [project.build / "examples/wilson/demo", "--gauge", gauge, "--kappa", 0.11]
    done = project.run(*project.mpirun(2), *command, "--backend", backend, "--solver", "gcr")
    done.stderr = ""  # MPI's own remarks on this machine's network
    assert_figures(done, dense_figures(0.11))
    assert "more ranks than time slices" in project.run(*project.mpirun(5), *command).stderr


@pytest.mark.parametrize("solver", SOLVERS)
def test_sources_that_converge_at_once_stay_finite(demo, gauge, backend, solver):
    done = demo("--gauge", gauge, "--kappa", 0, "--backend", backend, "--solver", *solver.split())
    assert figures(done)[3:] == [12, 0, 0, 0]


def test_sloppy_storage_is_for_the_mixed_solver(demo, gauge):
    mixed = demo("--gauge", gauge, "--solver", "mixed")
    assert demo("--gauge", gauge, "--sloppy", "single").stdout == mixed.stdout
    assert "only for --solver mixed" in demo("--solver", "cg", "--sloppy", "half").stderr


def test_the_seeded_field(demo):
    assert len(figures(demo("--solver", "bicgstab", "--kappa", 0.02))) == 3 + 8


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_breakdown_is_an_error(demo, gauge, solver):
    options = ["--kappa", 1e300, "--max-iterations", 50]
    done = demo("--gauge", gauge, "--solver", *solver.split(), *options)
    assert done.returncode == 1
    # These two skip a step whose divisor is useless, and so reach the limit.
    cause = "the residual is" if solver in ("bicgstab", "gcr") else "it broke down"
    assert f"did not converge: {cause}" in done.stderr
    assert "pion" not in done.stdout


@pytest.mark.parametrize("solver", [*SOLVERS, "multishift --shifts 0,1"])
@pytest.mark.parametrize("limit", [2, 13])
def test_the_limit_on_iterations_is_exact(demo, gauge, backend, solver, limit):
    options = ["--kappa", 0.2, "--backend", backend, "--max-iterations", limit]
    done = demo("--gauge", gauge, "--solver", *solver.split(), *options)
    assert done.returncode == 1
    assert re.search(f"did not converge: the residual is .* after {limit} iterations", done.stderr)
    assert "pion" not in done.stdout


def test_a_solve_may_converge_at_the_limit(demo, gauge):
    done = demo("--gauge", gauge, "--kappa", 0, "--max-iterations", 1)
    assert figures(done)[3:] == [12, 0, 0, 0]
    assert "iterations: 1\n" in done.stdout


@pytest.fixture
def solve_scaled(project, gauge, backend):
    program = project.build / "tests/library/solve_scaled_sources"
    return lambda solver, sizes: project.run(program, gauge, backend, solver, *sizes, timeout=300)


@pytest.mark.parametrize("solver", ["cg", "bicgstab", "gcr", "half", "multishift"])
def test_sources_of_any_size(solve_scaled, solver):
    sizes = np.array([1e170, 1e-170, 0, 1, 1e300, 1e-300, -3, 1e155, 1e-155, 1e-162, 1e40, 1e-40])
    scaled, plain = (
        np.array(solve_scaled(solver, each).stdout.split(), float) for each in (sizes, [1] * 12)
    )
    np.testing.assert_allclose(scaled, abs(sizes) * plain, rtol=1e-9)
    # The dense operator has another basis of spins, which changes nothing in the sum over sources.
    unshifted = (abs(dense_solution(0.11)) ** 2).sum()
    wanted = dense_shift_figure(0.11, 0.5) if solver == "multishift" else unshifted
    assert (plain**2).sum() == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(
    ("size", "cause"),
    [("nan", "side is not finite"), ("inf", "side is not finite"), (1.79e308, "solution is not")],
)
def test_sources_with_no_finite_solution(solve_scaled, size, cause):
    done = solve_scaled("multishift", [1] * 11 + [size])
    assert done.returncode == 1
    assert cause in done.stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--max-iterations", "0"],
        ["--max-iterations", "2.5"],
        ["--kappa", "0,12"],
        ["--kappa"],
        ["--backend", "gpu"],
        ["--solver", "sor"],
        ["--sloppy", "quarter"],
        ["--solver", "cg", "--sloppy"],
        ["--mesons", "-1"],
        ["--mesons", "1.5"],
        ["--fast"],
        ["--gauge", "absent"],
    ],
)
def test_a_bad_option_is_named(demo, options):
    done = demo(*options)
    assert done.returncode == 1
    assert options[-1] in done.stderr
