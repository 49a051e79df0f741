"""seiche-stencil against formulas in NumPy, the tutorial, and the compiler's messages."""

import json
import re
import shlex
import subprocess

import netCDF4
import numpy as np
import pytest

SHAPE = (5, 19, 37)
Y, X = 1, 2


def write(path, fields, order, zlib):
    with netCDF4.Dataset(path, "w") as file:
        for name, value in fields.items():
            names = [f"{axis}_{size}" for axis, size in zip("kji", value.shape, strict=True)]
            for dimension, size in zip(names, value.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
            variable = file.createVariable(
                name, "f8", [names[n] for n in order], zlib=zlib, complevel=1
            )
            variable[:] = value.transpose(order)


def result(folder):
    with netCDF4.Dataset(folder / "result.nc") as file:
        return np.array(next(iter(file.variables.values()))[:])


@pytest.fixture
def stencil(seiche, tmp_path):
    def run(
        operator, fields, settings='boundary = "periodic"', order=(0, 1, 2), zlib=False, **options
    ):
        write(tmp_path / "in.nc", fields, order, zlib)
        (tmp_path / "run.toml").write_text(f'operator = "{operator}"\ninput = "in.nc"\n{settings}')
        done = seiche("stencil", "run", tmp_path / "run.toml", "--output", tmp_path, **options)
        return done.stderr if done.returncode else result(tmp_path)

    return run


def uniform(seed, low=-1.0, high=1.0, shape=SHAPE):
    return np.random.default_rng(seed).uniform(low, high, shape)


def at(field, offset, axis):
    return np.roll(field, -offset, axis)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", ["horizontal_diffusion", "vertical_advection"])
def test_equals_gridtools(seiche, examples, tmp_path, name, ranks):
    case = examples / "stencil" / name
    seiche("stencil", "run", case / "run.toml", "--output", tmp_path, ranks=ranks)
    assert np.abs(result(tmp_path) - result(case / "expected")).max() < 1e-13


def test_off_centred_vertical_advection_solves_its_equations(stencil):
    u, u_pos, slow, gathered = (uniform(seed) for seed in range(4))
    w = uniform(4, -0.1, 0.1)
    fields = {"u_stage": u, "u_pos": u_pos, "utens": slow, "utens_stage_in": gathered, "wcon": w}
    settings = 'boundary = "periodic"\ndtr_stage = 0.3\nbeta_v = 0.4'
    tendency = stencil("vertical_advection", fields, settings)
    x = u_pos + tendency / 0.3
    across_faces = (w + at(w, 1, X))[1:] / 4 * np.diff(0.7 * x + 0.3 * u, axis=0)
    advection = np.pad(across_faces, ((1, 0), (0, 0), (0, 0))) + np.pad(
        across_faces, ((0, 1), (0, 0), (0, 0))
    )
    assert tendency == pytest.approx(slow + gathered - advection, abs=1e-13)


def upwind5(a, b, c, d, e):
    return (2 * a - 13 * b + 47 * c + 27 * d - 3 * e) / 60


def weno5(a, b, c, d, e):
    candidates = np.array([2 * a - 7 * b + 11 * c, -b + 5 * c + 2 * d, 2 * c + 5 * d - e]) / 6
    curvature = np.array([a - 2 * b + c, b - 2 * c + d, c - 2 * d + e])
    slope = np.array([a - 4 * b + 3 * c, b - d, 3 * c - 4 * d + e])
    ideal = np.reshape([0.1, 0.6, 0.3], (3, 1, 1, 1))
    weights = ideal / (1e-6 + 13 / 12 * curvature**2 + slope**2 / 4) ** 2
    return (weights * candidates).sum(axis=0) / weights.sum(axis=0)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("single", 1e-4)])
@pytest.mark.parametrize(("name", "face"), [("upwind", upwind5), ("weno", weno5)])
def test_flux_advection(stencil, name, face, precision, tolerance):
    q, u, v = uniform(0), uniform(1), uniform(2)
    expected = 0
    for wind, axis, spacing in [(u, X, 2), (v, Y, 0.5)]:
        onward = face(*(at(q, n, axis) for n in range(-3, 2)))
        backward = face(*(at(q, n, axis) for n in range(2, -3, -1)))
        flux = wind * np.where(wind < 0, backward, onward)
        expected += (flux - at(flux, 1, axis)) / spacing
    settings = f'boundary = "periodic"\ndx = 2\ndy = 0.5\nprecision = "{precision}"'
    got = stencil(f"{name}_advection", {"q": q, "u": u, "v": v}, settings)
    assert got == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(("name", "axis"), [("x", X), ("y", Y)])
def test_bott_advection(stencil, name, axis):
    """In the notation of Bott (1989): the integrals of each parabola, limited and normalised."""
    q, courant = np.maximum(uniform(0), 0), uniform(1, -0.5, 0.5)
    before, after = at(q, -1, axis), at(q, 1, axis)
    a = [-(after - 26 * q + before) / 24, (after - before) / 2, (after - 2 * q + before) / 2]

    def integral(c, sign):
        terms = [
            a[k] * sign**k / ((k + 1) * 2 ** (k + 1)) * (1 - (1 - 2 * c) ** (k + 1))
            for k in range(3)
        ]
        return np.maximum(sum(terms), 0)

    right = integral(np.maximum(at(courant, 1, axis), 0), 1)
    left = integral(np.maximum(-courant, 0), -1)
    weight = q / np.maximum(q, right + left + 1e-300)
    flux = weight * right - at(weight * left, 1, axis)
    got = stencil(f"bott_advection_{name}", {"q": q, "courant": courant}, ranks=2)
    assert got == pytest.approx(q - flux + at(flux, -1, axis), abs=1e-14)
    assert got.min() >= 0
    assert got.sum() == pytest.approx(q.sum(), rel=1e-14)


def divergence_error(stencil, n):
    """Of a smooth wind over wavy terrain, away from the ground and the lid."""
    k, j, i = np.meshgrid(*[np.arange(n) / n] * 3, indexing="ij")
    half, tau = 0.5 / n, 2 * np.pi

    def z(x, y, level):
        return level + (1 - level) * 0.05 * np.sin(tau * x) * np.cos(tau * y)

    height = z(i + half, j + half, k)
    fields = {
        "u": np.sin(tau * i) * z(i, j + half, k + half),
        "v": np.cos(tau * j) * z(i + half, j, k + half) ** 2,
        "w": np.sin(height),
        "height": height,
        "thickness": z(i + half, j + half, k + 1 / n) - height,
    }
    got = stencil(
        "fast_waves_divergence", fields, f'boundary = "periodic"\ndx = {1 / n}\ndy = {1 / n}'
    )
    centre = z(i + half, j + half, k + half)
    exact = tau * centre * (np.cos(tau * (i + half)) - np.sin(tau * (j + half)) * centre) + np.cos(
        centre
    )
    return np.abs(got - exact)[1:-1].max()


def test_fast_waves_divergence_is_of_second_order(stencil):
    assert np.log2(divergence_error(stencil, 24) / divergence_error(stencil, 48)) > 1.8


def test_halos_come_from_the_file_or_the_boundary(stencil):
    phi, coeff = uniform(0), uniform(1, 0, 0.03)
    sides = ((0, 0), (3, 3), (3, 3))
    for boundary, mode in [("periodic", "wrap"), ("zero_gradient", "edge"), ("fixed", "constant")]:
        ruled = stencil(
            "horizontal_diffusion", {"phi": phi, "coeff": coeff}, f'boundary = "{boundary}"'
        )
        stored = {"t": np.pad(phi, sides, mode), "coeff": np.pad(coeff, sides)}
        settings = 'halo = 3\nvariables.phi = "t"'
        for layout in {"order": (2, 0, 1)}, {"zlib": True}:
            assert np.array_equal(
                ruled, stencil("horizontal_diffusion", stored, settings, **layout)
            )


def test_bad_fields_are_named(stencil):
    def message(**fields):
        return stencil("horizontal_diffusion", fields, "", status=2)

    wide = uniform(0, shape=(5, 23, 41))
    assert "needs 41 x 23" in message(phi=wide[:, 1:-1, 1:-1], coeff=uniform(1))
    assert "4 levels" in message(phi=wide, coeff=uniform(1)[1:])
    assert "coeff" in message(phi=wide)
    wide[2, 5, 5] = np.nan
    assert "missing values" in message(phi=wide, coeff=uniform(1))


@pytest.mark.parametrize(("zlib", "ranks"), [(False, 1), (True, 1), (True, 2)])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_a_file_of_many_slabs_is_read_whole(stencil, order, zlib, ranks):
    """With a zero coefficient the result is the inside of the field."""
    phi = uniform(0, shape=(13, 205, 215))
    fields = {"phi": phi, "coeff": np.zeros((13, 201, 211))}
    got = stencil("horizontal_diffusion", fields, 'precision = "single"', order, zlib, ranks=ranks)
    assert np.array_equal(got, phi[:, 2:-2, 2:-2].astype("f4"))


@pytest.mark.parametrize(
    ("points", "message"),
    [(2**32 + 9, "an axis may have from 1 to 1000000"), (100, "it claims 3e+08 values")],
)
def test_absurd_sizes_are_refused(seiche, tmp_path, points, message):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, size in ("k", 3), ("j", 10**6), ("i", points):
            file.createDimension(name, size)
        for name in "phi", "coeff":
            file.createVariable(name, "f8", ("k", "j", "i"), chunksizes=(1, 8, 8))
    settings = 'operator = "horizontal_diffusion"\ninput = "in.nc"\nhalo = 2'
    (tmp_path / "run.toml").write_text(settings)
    done = seiche("stencil", "run", tmp_path / "run.toml", "-o", tmp_path, status=2)
    assert message in done.stderr


def test_tutorial(seiche, examples):
    source = (examples / "stencil/tutorial.cpp").read_text()
    page = (examples.parent / "docs/stencil-tutorial.md").read_text()
    snippets = re.findall(r"```cpp\n(.*?)```", page, re.S)
    assert snippets
    assert all(" ".join(code.split()) in " ".join(source.split()) for code in snippets)
    for ranks in (1, 4):
        done = seiche("stencil-tutorial", "run", examples / "stencil/tutorial.toml", ranks=ranks)
        lines = dict(line.split()[:2] for line in done.stdout.splitlines())
        assert lines["warmest"] == lines["theory"]
        assert lines["warmest"] in page
        assert float(lines["mean"]) == 300


def test_multigrid_converges_at_one_rate_on_every_grid(seiche, tmp_path):
    def solve(cells, ranks=1):
        (tmp_path / "run.toml").write_text(f"cells = {cells}")
        done = seiche("stencil-multigrid", "run", tmp_path / "run.toml", ranks=ranks)
        lines = dict(line.split()[:2] for line in done.stdout.splitlines())
        return float(lines["rate"]), float(lines["error"])

    for cells in (8, 16, 32, 64):
        rate, error = solve(cells)
        half_angle = np.pi / (2 * cells)
        assert 0.1 < rate < 0.13
        assert error == pytest.approx((half_angle / np.sin(half_angle)) ** 2 - 1, rel=1e-4)
    assert solve(32, ranks=3) == solve(32)


def in_stage(body):
    return f"return stage([&](auto p) {{ {body} }});"


UP = "forward([&](auto p, auto s) { return a(p) + p.if_has(-K, s(p - K)); })"
DOWN = "backward([&](auto p, auto s) { return a(p) + p.if_has(K, s(p + K)); })"
SOUND = in_stage("return a(p) + b(p);")
CALL = "apply(domain, out, S{}, in, in, 1.);"
# The sentence, the body of a stencil of two fields and a number, and its call.
MISTAKES = [
    ("cannot write to a field", in_stage("a(p) = b(p); return a(p);"), CALL),
    ("cannot branch on data", in_stage("return a(p) > 0. ? a(p) : b(p);"), CALL),
    ("write phi(p)", in_stage("return a(p) + b;"), CALL),
    ("guard each vertical read", in_stage("return a(p + K) - b(p);"), CALL),
    ("leave out std::", in_stage("return std::exp(a(p));"), CALL),
    ("min and max go without std::", in_stage("return std::max(a(p), 0.);"), CALL),
    ("write Value sum = 0.", in_stage("auto x = 0.; x += a(p); return x * b(p);"), CALL),
    ("write dt, not dt(p)", in_stage("return dt(p) * a(p);"), CALL),
    ("A step needs a direction", in_stage("return a(p + 1);"), CALL),
    ("phi.at(p, level)", in_stage("return a(p + b(p) * K);"), CALL),
    ("not indices or a bare step", in_stage("return a(p) + a(1, 0, 0);"), CALL),
    ("round brackets", in_stage("return a[p];"), CALL),
    ("no power in C++", in_stage("return a(p) ^ 2;"), CALL),
    ("Values have no %", in_stage("return a(p) * (p.level() % 2);"), CALL),
    ("first argument of where", in_stage("return where(b(p), a(p), 0.);"), CALL),
    ("A value is no condition", in_stage("if (b(p)) return a(p); return b(p);"), CALL),
    ("cannot become a plain number", in_stage("return a(p) * int(b(p));"), CALL),
    ("lacks a return statement", in_stage("a(p) + b(p);"), CALL),
    ("A formula takes one point", "return stage([&](int, int, int) { return dt; });", CALL),
    ("the point and the sweep itself", "return forward([&](auto p) { return a(p); });", CALL),
    ("returns Row{", "return tridiagonal([&](auto p) { return a(p); });", CALL),
    ("A stencil returns stages", "return 2. * dt;", CALL),
    ("another number of stages", "return std::array{a, b};", CALL),
    ("needs an output on them", "return stage(On::interfaces, [&](auto) { return dt; });", CALL),
    (
        "both directions",
        f"auto u = {UP}; auto d = {DOWN}; " + in_stage("return u(p) - d(p);"),
        "apply(domain, plane, S{}, in, in, 1.);",
    ),
    ("one is missing", SOUND, "apply(domain, out, S{}, in, 1.);"),
    ("outputs come first", SOUND, "apply(domain, in, S{}, out, out, 1.);"),
    ("The order is apply(", SOUND, "apply(domain, S{}, out, in, in, 1.);"),
    ("The domain comes first", SOUND, "apply(out, S{}, in, in, 1.);"),
    ("use GlobalSum", SOUND, "double x; apply(domain, x, S{}, in, in, 1.);"),
    ("make every output a vector", SOUND, "apply(domain, out, S{}, std::vector{in, in}, in, 1.);"),
    ("or all double", SOUND, 'apply(domain, out, S{}, in, domain.field<float>("f"), 1.);'),
]


def test_usual_mistakes_fail_with_a_sentence(bin_dir, tmp_path):
    commands = bin_dir.parent / "compile_commands.json"
    if not commands.exists():
        pytest.skip("needs the build folder")
    entry = next(e for e in json.loads(commands.read_text()) if "stencil-tutorial" in e["command"])
    source = '#include "modules/stencil/apply.hpp"\nusing namespace seiche::stencil;\n'
    for n, (_, body, call) in enumerate(MISTAKES):
        source += f"""namespace mistake{n} {{
            struct S {{ constexpr auto operator()(auto a, auto b, auto dt) const {{ {body} }} }};
            void f(const Domain& domain, Field<>& out, Surface<>& plane, const Field<>& in) {{
            {call} }} }}\n"""
    (tmp_path / "mistakes.cpp").write_text(source)

    words = shlex.split(entry["command"])
    command = [
        *words[: words.index("-o")],
        "-w",
        "-o",
        tmp_path / "out.o",
        "-c",
        tmp_path / "mistakes.cpp",
    ]
    done = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    assert done.returncode != 0
    output = done.stdout + done.stderr
    errors = [line for line in output.splitlines() if "error" in line or "mistake(" in line]
    for sentence, _, _ in MISTAKES:
        assert any(sentence in line for line in errors), sentence
    assert sum("do not match" in line for line in errors) == 1
    assert len(done.stderr) < 4000 * len(MISTAKES)
