"""The box that meshes itself, the model in its elements, and the outputs of both schemes."""

import re

import netCDF4
import numpy as np
import pytest

METHODS = ["spectral", "ader_dg"]
SMALL = "[mesh.box]\nx = [-2000, 2000]\ny = [-2000, 2000]\nz = [-3000, 0]\n"
TABLE = '[[material]]\ntable = "model.csv"\n'
# Its waves are too long for the box to give thin layers rows of their own.
SLOW_SOURCE = """
[[source]]
position = [130, 70, -1500]
moment_tensor = { xy = 1e15, zz = 3e14 }
moment_rate = { kind = "gaussian", sigma = 0.4, t0 = 1 }
"""
FAST = ("precision=single",)
# For runs in which echoes do not matter.
SCHEMES = {
    "spectral": ("method=spectral", *FAST),
    "ader_dg": ("method=ader_dg", "mesh.matched_layer=false", *FAST),
}


def misfit(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def motion(data, letter="v"):
    return np.array([data[letter + axis] for axis in "xyz"])


def write_table(folder, rows, first="top_depth"):
    lines = [f"{first} (m),vp,vs,density", *(",".join(map(str, row)) for row in rows)]
    (folder / "model.csv").write_text("\n".join(lines))


def write_grid(path, axes, fields):
    with netCDF4.Dataset(path, "w") as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
            file[name].units = "m"
        for name, values in fields.items():
            file.createVariable(name, "f8", tuple(axes))[:] = values


def resolved(text):
    return float(re.search(r"resolved frequency +([\d.]+) Hz", text)[1])


@pytest.mark.parametrize(
    ("settings", "scheme"),
    [
        ((), "spectral"),
        (("order=4",), "ader_dg"),
        (("mesh.periodic=['xmin','xmax']",), "ader_dg"),
        (("material.vs=0", "source.moment_tensor={xx=1,yy=1,zz=1}"), "ader_dg"),
    ],
)
def test_auto_takes_spectral_elements_where_they_can_run(wave, settings, scheme):
    text = wave(*settings, command="check", order=None, mesh=SMALL).text
    assert ("spectral" in text) == (scheme == "spectral")
    assert "warning" not in text
    if scheme == "ader_dg":
        forced = wave(*settings, "method=spectral", order=None, mesh=SMALL, status=2)
        assert "spectral elements cannot do this run" in forced.text


@pytest.mark.parametrize("method", METHODS)
def test_the_box_resolves_the_frequency_asked_for(wave, method):
    for settings, wanted in (((), 0.39 / 0.2), (("mesh.box.frequency=4",), 4)):
        run = wave(f"method={method}", *settings, command="check", order=None, mesh=SMALL)
        assert 0.9 * wanted < resolved(run.text) < 2.5 * wanted


def test_a_brune_pulse_is_said_to_need_a_filter(wave):
    brune = "source.moment_rate={kind='brune',tau=0.3}"
    options = {"command": "check", "order": None, "mesh": SMALL}
    assert "give the source a low_pass" in wave(brune, **options).text
    assert "warning" not in wave(brune, "source.low_pass=1", **options).text


def test_the_box_example_has_no_echoes(seiche, examples, tmp_path):
    """Against the same run in a box whose walls are half as far again."""
    run = ("wave", "run", examples / "wave/box/run.toml", "--set", "precision=single")
    wide = ("x=[-6e3,6e3]", "y=[-6e3,6e3]", "z=[-9e3,0]")
    seiche(*run, "-o", tmp_path / "a")
    seiche(*run, "-o", tmp_path / "b", *(w for s in wide for w in ("--set", f"mesh.box.{s}")))
    a, b = (netCDF4.Dataset(tmp_path / name / "receivers.nc") for name in "ab")
    with a, b:
        assert misfit(motion(a), motion(b)) < 0.02


def test_the_ringing_of_a_soft_cover_leaves_through_the_walls_of_tetrahedra(wave):
    """Against the same strip with its walls five times as far away."""
    mesh = '[mesh]\nperiodic = ["ymin", "ymax"]\n[mesh.box]\nx = [-1500, 1500]\ny = [-250, 250]\n'
    mesh += "z = [-1500, 0]\nspacing = 500\ninterfaces = [-500]\n"
    cover = "[[material]]\nvolume = 1\nvp = 1500\nvs = 500\ndensity = 1900\n"
    settings = (*FAST, "end_time=20", "receivers.points={A=[-700,0,0],B=[1200,0,0]}")
    settings += (
        "source.position=[-700,30,-1000]",
        "source.moment_rate={kind='gaussian',sigma=0.7}",
    )
    near, far = (
        motion(wave(*settings, *more, order=4, mesh=mesh, extra=cover).read())
        for more in ((), ("mesh.box.x=[-7500,7500]",))
    )
    assert misfit(near, far) < 0.01


@pytest.mark.parametrize(
    ("rows", "depth"),
    [
        ([(0, 5200, 3000, 2600)], 100),
        ([(0, 5200, 3000, 2600), (500, 3400, 1900, 2300), (1100, 5200, 3000, 2600)], 800),
    ],
    ids=["under the surface", "in a slow layer"],
)
def test_the_box_is_fine_enough_for_a_source_that_excites_guided_waves(wave, tmp_path, rows, depth):
    write_table(tmp_path, rows)
    mesh = "[mesh.box]\nx = [-500, 6300]\ny = [-500, 500]\nz = [-1500, 0]\n"
    settings = (*FAST, "end_time=4", f"source.position=[0,0,{-depth}]")
    settings += ("source.moment_rate={kind='gaussian',sigma=0.15}",)
    settings += (f"receivers.points={{A=[6000,200,{-depth}]}}",)
    usual, finer = (
        motion(wave(*settings, *more, order=None, mesh=mesh, material=TABLE).read())
        for more in ((), ("mesh.box.frequency=4",))
    )
    assert misfit(usual, finer) < 0.025


def test_a_fault_that_reaches_a_soft_layer_keeps_the_bricks_short(wave, tmp_path):
    write_table(tmp_path, [(0, 1200, 500, 1900), (400, 5200, 3000, 2600)])

    def brick_length(depths):
        source = "".join(SLOW_SOURCE.replace("-1500", str(-depth)) for depth in depths)
        text = wave(command="check", order=None, mesh=SMALL, material=TABLE, source=source).text
        return 4000 / int(re.search(r"elements \((\d+) x", text)[1])

    love_wavelength = 530 / (0.39 / 0.4)
    assert brick_length(np.linspace(100, 2900, 120)) < 0.8 * love_wavelength
    assert brick_length(np.linspace(2000, 2900, 120)) > love_wavelength


def test_strong_jumps_of_a_table_become_interfaces(wave, tmp_path):
    rows = [(0, 2400, 1400, 2200), (250, 5000, 2900, 2600), (1100, 5100, 2950, 2600)]
    write_table(tmp_path, rows)
    options = {"order": None, "material": TABLE, "mesh": SMALL + "spacing = 1000\n"}
    found = wave(**options)
    assert "at z = -250 m" in found.text
    given = wave("mesh.box.interfaces=[-250]", **options)
    assert misfit(motion(found.read()), motion(given.read())) < 1e-6


@pytest.mark.parametrize("datum", ["sea_level", "surface"])
def test_a_grid_s_ramp_becomes_an_interface_under_terrain(wave, tmp_path, datum):
    x = np.array([-3000.0, 3000.0])
    write_grid(tmp_path / "z.nc", {"y": x, "x": x}, {"z": 150 + 0.04 * x + 0.02 * x[:, None]})
    vs = np.array([3400, 3400, 1700, 1700])[:, None, None] * np.ones((4, 2, 2))
    axes = {"z": [-4000, -910, -890, 500], "y": x, "x": x}
    write_grid(tmp_path / "model.nc", axes, {"vp": 1.8 * vs, "vs": vs, "rho": 2500 + 0 * vs})
    material = f'[[material]]\ngrid = "model.nc"\ndatum = "{datum}"\n'
    settings = ("mesh.box.topography.file=z.nc", "receivers.snap=surface")
    text = wave(*settings, command="check", order=None, mesh=SMALL, material=material).text
    height = float(re.search(r"at z = (?:about )?(-[\d.]+) m", text)[1])
    assert height == pytest.approx(-900 if datum == "sea_level" else -750, abs=4)


@pytest.mark.parametrize("method", METHODS)
def test_fine_layers_keep_their_travel_time(wave, tmp_path, method):
    """Layers of 25 m act as one material with their mean slowness."""
    pair = [(5600, 3250, 2600), (6400, 3700, 2800)]
    vp, vs, _ = 1 / np.mean(1 / np.array(pair), axis=0)
    write_table(tmp_path, [*((25 * k, *pair[k % 2]) for k in range(40)), (1000, vp, vs, 2700)])
    options = {"order": None, "mesh": SMALL + "spacing = 1000\ninterfaces = [-500, -1000]\n"}
    options["source"] = SLOW_SOURCE
    layered = wave(*SCHEMES[method], material=TABLE, **options)
    mean = f"[[material]]\nvp = {vp}\nvs = {vs}\ndensity = 2700\n"
    uniform = wave(*SCHEMES[method], material=mean, **options)
    assert misfit(motion(layered.read()), motion(uniform.read())) < 0.015
    assert "interfaces" not in layered.text
    assert resolved(layered.text) <= resolved(uniform.text)


def test_the_resolved_frequency_counts_a_layer_that_a_mesh_misses(wave, tmp_path, examples):
    mesh = f'[mesh]\nfile = "{examples}/wave/layered/mesh.msh"\n'
    options = {"command": "check", "order": 4, "mesh": mesh, "material": TABLE}
    write_table(tmp_path, [(0, 6000, 3464, 2700)])
    plain = resolved(wave(**options).text)
    write_table(tmp_path, [(0, 1400, 600, 2000), (40, 6000, 3464, 2700)])
    assert resolved(wave(**options).text) < plain / 5


def test_a_level_curved_interface_equals_a_flat_one(wave, tmp_path):
    x = np.array([-3000.0, 3000.0])
    write_grid(tmp_path / "z.nc", {"y": x, "x": x}, {"z": np.full((2, 2), -600.0)})
    soft = "[[material]]\nvolume = 1\nvp = 4000\nvs = 2000\ndensity = 2400\n"
    options = {"order": None, "mesh": SMALL, "extra": soft}
    flat = wave(*FAST, "mesh.box.interfaces=[-600]", **options).read()
    curved = wave(*FAST, "mesh.box.curved_interfaces=[{file='z.nc'}]", **options).read()
    assert misfit(motion(curved), motion(flat)) < 0.005


def test_a_turned_box_gives_results_along_x_and_y(wave, tmp_path):
    x = np.array([-5000.0, 5000.0])
    vs = 3400 + 0.1 * x + 0 * x[:, None] + 0 * x[:, None, None]
    fields = {"vp": 1.8 * vs, "vs": vs, "rho": 2500 + 0 * vs}
    write_grid(tmp_path / "model.nc", {"z": x, "y": x, "x": x}, fields)
    settings = (*FAST, "receivers.quantities=['stress','rotation']")
    settings += ("output.peak_velocity=true", "mesh.box.y=[-1500,2500]", "end_time=1.3")
    options = {"order": None, "mesh": SMALL, "material": '[[material]]\ngrid = "model.nc"\n'}
    straight = wave(*settings, **options).read()
    run = wave(*settings, "mesh.box.azimuth=30", **options)
    turned = run.read()
    assert turned["x"] == pytest.approx(straight["x"])
    for letter in ("v", "rotation_"):
        assert misfit(motion(turned, letter), motion(straight, letter)) < 0.04
    names = ("sxx", "syy", "sxy", "syz", "sxz")
    assert misfit(*(np.array([data[n] for n in names]) for data in (turned, straight))) < 0.04
    points = run.read("peak_velocity.nc")["points"]
    assert points[np.argmax(points[:, 1]), :2] == pytest.approx([-732.05, 3232.05], abs=0.1)


def pseudo_acceleration(time, acceleration, period):
    """By convolution with the impulse response of an oscillator with 5% of critical damping."""
    rate, step = 2 * np.pi / period, time[1] - time[0]
    damped = rate * np.sqrt(1 - 0.05**2)
    impulse = rate**2 / damped * np.exp(-0.05 * rate * time) * np.sin(damped * time)
    return np.hypot(*(step * np.convolve(a, impulse)[: len(time)] for a in acceleration)).max()


@pytest.mark.parametrize("method", METHODS)
def test_acceleration_and_its_maps(wave, method):
    maps = "[output]\npeak_acceleration = true\nresponse_periods = [0.3, 1]\n"
    options = {"order": None, "mesh": SMALL + "spacing = 1000\n", "extra": maps}
    settings = (*SCHEMES[method], "end_time=2", "receivers.quantities=acceleration")
    run = wave(*settings, "receivers.interval=0.25", **options)
    points = run.read("peak_acceleration.nc")["points"]
    at = np.argmin(np.linalg.norm(points - [1250, 250, 0], axis=1))
    dense = wave(
        *settings,
        "receivers.interval=0.005",
        f"receivers.points.A={points[at].tolist()}",
        **options,
    ).read()
    acceleration = motion(dense, "a")
    assert misfit(acceleration, np.gradient(motion(dense), 0.005, axis=2)) < 0.01
    # Samples that are too far apart to differentiate give the same values.
    assert misfit(motion(run.read(), "a")[:, 1], acceleration[:, 1, ::50]) < 0.01

    horizontal = acceleration[:2, 0]
    peak = run.read("peak_acceleration.nc")["peak_acceleration"][at]
    assert peak == pytest.approx(np.hypot(*horizontal).max(), rel=0.03)
    for period in (0.3, 1):
        expected = pseudo_acceleration(dense["time"], horizontal, period)
        assert run.read("response.nc")[f"sa_{period}s"][at] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_maps_and_models_are_the_same_on_any_ranks_and_after_a_restart(wave, tmp_path, method):
    write_table(tmp_path, [(0, 4000, 2200, 2300), (3000, 6000, 3464, 2700)], "depth")
    extra = "[output]\nresponse_periods = [0.5]\n[checkpoint]\n"
    options = {"order": None, "mesh": SMALL + "spacing = 1500\n", "material": TABLE, "extra": extra}
    settings = (*SCHEMES[method], "mesh.box.azimuth=10")
    whole = wave(*settings, **options)
    wave(*settings, "end_time=0.9", ranks=2, output="parts", **options)
    resumed = wave(*settings, ranks=3, output="parts", **options)
    assert "resumed" in resumed.text
    assert np.array_equal(
        whole.read("response.nc")["sa_0.5s"], resumed.read("response.nc")["sa_0.5s"]
    )


@pytest.mark.parametrize(
    ("setting", "phrase"),
    [
        ("mesh.box.frequency=1e6", "lower the frequency"),
        ("mesh.box={x=[0,1],y=[0,1],z=[0,1],spacing=1,frequency=1}", "not both"),
        ("mesh.box.azimuth=400", "expected degrees"),
        ("output.response_periods=[1,1]", "different periods"),
        ("output={response_periods=[1],response_damping=5}", "such as 0.05"),
    ],
)
def test_faulty_setting(wave, setting, phrase):
    assert phrase in wave(setting, order=None, mesh=SMALL, status=2).text
