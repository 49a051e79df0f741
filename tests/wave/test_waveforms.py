"""Waveform tomography from files: data in each format, windows, inversions and their pictures."""

import csv
import struct

import netCDF4
import numpy as np
import pytest

BASE = """
end_time = 4.5
precision = "single"
[mesh.box]
x = [-3000, 3000]
y = [-3000, 3000]
z = [-3000, 0]
spacing = 1500
[geography]
origin = { longitude = 20, latitude = 60 }
[[material]]
vp = 5000
vs = 2900
density = 2600
[receivers]
file = "stations.csv"
interval = 0.04
"""
PULSE = 'moment_rate = { kind = "gaussian", sigma = 0.22 }\n'
TENSOR = {"xx": 3e14, "yy": -5e14, "zz": 2e14, "xy": 1e15, "yz": -4e14, "xz": 6e14}


def source(section="source", position=(-1500, -1000, -2000), tensor=None, second=30):
    pairs = ", ".join(f"{key} = {value}" for key, value in (tensor or TENSOR).items())
    return (
        f"[[{section}]]\nposition = {list(position)}\nmoment_tensor = {{ {pairs} }}\n{PULSE}"
        f'origin_time = "2021-03-04T05:06:{second}"\n'
    )


def read(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {key: variable[...] for key, variable in file.variables.items()}


@pytest.fixture
def job(seiche, tmp_path):
    """Runs a command on BASE and more. Returns what it printed."""
    rows = [f"XX,S{i}{j},{2400 * i - 2400},{2400 * j - 2400}\n" for i in range(3) for j in range(3)]
    (tmp_path / "stations.csv").write_text("network,station,x (m),y (m)\n" + "".join(rows))

    def run(command, text, output, *settings, base=BASE, **options):
        (tmp_path / "run.toml").write_text(base + text)
        overrides = [word for setting in settings for word in ("--set", setting)]
        done = seiche(
            "wave", command, "run.toml", "-o", output, *overrides, cwd=tmp_path, **options
        )
        return done.stdout + done.stderr

    return run


def miniseed(station, channel, values):
    """One record of 32-bit floats at 25 Hz, from 2021-03-04 05:06:30."""
    names = f"000001D {station:5}  {channel}XX".encode()
    start = struct.pack(">HHBBBBH", 2021, 63, 5, 6, 30, 0, 0)
    counts = struct.pack(">HhhBBBBiHH", len(values), 25, 1, 0, 0, 0, 1, 0, 64, 48)
    blockette = struct.pack(">HHBBBB", 1000, 0, 4, 1, 10, 0).ljust(16, b"\0")
    return (names + start + counts + blockette + values.astype(">f4").tobytes()).ljust(1024, b"\0")


def test_formats_give_one_gradient_and_the_misfit_of_its_definition(job, tmp_path):
    job("run", source(), "truth", "material[0].vs=2800", "receivers.sac=true")
    job("run", source(), "start")
    truth, start = (read(tmp_path / name / "receivers.nc") for name in ("truth", "start"))
    assert truth["time"][0] == 0
    records = [
        miniseed(name[3:], f"BH{axis.upper()}", truth[f"v{axis}"][r])
        for r, name in enumerate(truth["name"])
        for axis in "enz"
    ]
    (tmp_path / "day.mseed").write_bytes(b"".join(records))
    (tmp_path / "swapped").mkdir()
    for path in (tmp_path / "truth/sac").iterdir():
        raw = path.read_bytes()
        header, data = (
            np.frombuffer(b, "<u4").byteswap().tobytes() for b in (raw[:440], raw[632:])
        )
        (tmp_path / "swapped" / path.name).write_bytes(header + raw[440:632] + data)

    expected = sum(0.02 * np.sum((truth[c] - start[c]) ** 2) for c in ("vx", "vy", "vz"))
    found = []
    for files in "truth/receivers.nc", "truth/sac/*", "swapped/*", "day.mseed":
        job("gradient", source() + f'[data]\nfile = "{files}"\ntaper = 0\n', "gradient")
        found.append(read(tmp_path / "gradient/gradient.nc"))
        assert len(found[-1]["delay"]) == 27
        assert found[-1]["misfit"] == pytest.approx(expected, rel=1e-4)
        assert found[-1]["dlnvs"] == pytest.approx(found[0]["dlnvs"], rel=1e-4)
    assert found[0]["dlnvs"] > 0


def test_picked_windows_serve_again_as_a_table(job, seiche, tmp_path):
    job("run", source(), "truth", "material[0].vs=2800")
    text = source() + '[grid]\nspacing = 500\n[data]\nfile = "truth/*.nc"\nmisfit = "delay"\n'
    job("gradient", text, "picked")
    job("gradient", text, "listed", "data.windows=picked/windows.csv")
    picked, listed = (read(tmp_path / name / "gradient.nc") for name in ("picked", "listed"))
    assert len(picked["delay"]) > 15 and np.median(picked["delay"]) > 0.02
    assert listed["misfit"] == picked["misfit"]
    assert picked["dlnvs"].sum() == pytest.approx(picked["material_dlnvs"][0], rel=1e-5)
    seiche("plot", tmp_path / "picked")
    assert {path.stem for path in (tmp_path / "picked").glob("*.png")} == {"fits", "kernels"}


def test_a_grid_in_degrees_and_depths_is_differentiated_at_its_nodes(job, tmp_path):
    def write_model(change):
        with netCDF4.Dataset(tmp_path / "model.nc", "w") as file:
            for name, units, axis in (
                ("depth", "km", np.linspace(0, 3, 5)),
                ("latitude", "degrees_north", np.linspace(60.03, 59.97, 7)),
                ("longitude", "degrees_east", np.linspace(19.94, 20.06, 7)),
            ):
                file.createDimension(name, len(axis))
                file.createVariable(name, "f8", name).units = units
                file[name][:] = axis
            vs = np.linspace(2.6, 3.1, 5)[:, None, None] * np.ones((5, 7, 7))
            vs[1, 4, 3] *= np.exp(change)
            file.createVariable("vs", "f8", tuple(file.dimensions)).units = "km/s"
            file["vs"][:] = vs

    job("run", source(), "truth")
    base = BASE.replace("vs = 2900", 'grid = "model.nc"').replace("single", "double")
    text = source() + '[data]\nfile = "truth/receivers.nc"\n'
    found = {}
    for change in -0.002, 0, 0.002:
        write_model(change)
        job("gradient", text, "gradient", "mesh.box.spacing=1000", base=base)
        found[change] = read(tmp_path / "gradient/gradient.nc")
    slope = (found[0.002]["misfit"] - found[-0.002]["misfit"]) / 0.004
    assert found[0]["latitude"][2] == pytest.approx(59.99)
    assert found[0]["dlnvs"][1, 2, 3] == pytest.approx(slope, rel=0.01)


def test_moment_tensors_of_two_events_are_found_from_one_list_of_files(job, tmp_path):
    places = [(-1500, -1000, -2000), (1200, 900, -1800)]
    events = ""
    for i, place in enumerate(places):
        job("run", source(position=place, second=30 + 10 * i), f"truth{i}")
        events += source("event", place, {"xy": 7e14}, second=30 + 10 * i)
    settings = '[data]\nfile = "truth*/receivers.nc"\n[inversion]\nunknowns = "moment_tensor"\n'
    job("invert", events + settings, "found", ranks=2)
    rows = list(csv.DictReader((tmp_path / "found/tensors.csv").open()))
    assert len(rows) == 2
    for row in rows:
        for key, value in TENSOR.items():
            assert float(row[f"m{key} (N m)"]) == pytest.approx(value, abs=1e13)
        assert float(row["mrt (N m)"]) == pytest.approx(-TENSOR["yz"], abs=1e13)


CORNERS = [(-2000, -2000), (2000, -1800), (1900, 2100), (-2100, 1700), (100, -200)]
CHECKERBOARD = (
    "".join(source("event", (x, y, -2600)) for x, y in CORNERS)
    + "[grid]\nspacing = 500\n[data]\ncheckerboard = 3000\nnormalize = true\n"
)


def correlation(model):
    lit = model["illumination"] > np.median(model["illumination"])
    return np.corrcoef(model["vs_change"][lit], model["checkerboard"][lit])[0, 1]


def test_an_inversion_finds_a_checkerboard_and_resumes_on_other_ranks(job, seiche, tmp_path):
    text = CHECKERBOARD + "[inversion]\nwithheld = 0.2\nbounds = { vs = [2780, 3100] }\n"
    job("invert", text, "whole", "inversion.iterations=6")
    job("invert", text, "parts", "inversion.iterations=1")
    printed = job("invert", text, "parts", "inversion.iterations=2", ranks=2)
    assert "step 1" not in printed and "step 2" in printed
    whole, parts = (read(tmp_path / name / "model.nc") for name in ("whole", "parts"))
    assert parts["misfit"] == pytest.approx(whole["misfit"][:3], rel=1e-5)
    assert np.all(np.diff(whole["misfit"]) < 0) and whole["misfit"][-1] < 0.15 * whole["misfit"][0]
    assert whole["withheld_misfit"][-1] < 0.5 * whole["withheld_misfit"][0]
    assert correlation(whole) > 0.9
    assert whole["vs"].min() >= 2780 - 1e-6
    assert "starting model" in job("invert", text, "parts", "material[0].vp=5100", status=2)

    seiche("plot", tmp_path / "whole")
    assert {p.stem for p in (tmp_path / "whole").glob("*.png")} == {"fits", "model", "descent"}
    gridded = BASE.replace("vp = 5000\nvs = 2900\ndensity = 2600", 'grid = "whole/model.nc"')
    job("check", source(), "unused", base=gridded)


def test_kernels_and_lsqr_find_a_checkerboard(job, seiche, bin_dir, tmp_path):
    if not (bin_dir / "seiche-lsqr").exists():
        pytest.skip("seiche-lsqr is switched off")
    job("kernels", CHECKERBOARD, "step")
    seiche("lsqr", "run", tmp_path / "step/lsqr.toml", "-o", tmp_path / "solved")
    text = CHECKERBOARD + "[inversion]\niterations = 0\n"
    job("invert", text, "after", "update=solved/solution.nc", "data.misfit=delay")
    before, after = (read(tmp_path / name / "fits.nc")["delay"] for name in ("step", "after"))
    assert np.std(after) < 0.3 * np.std(before)
    assert correlation(read(tmp_path / "after/model.nc")) > 0.9
    seiche("plot", tmp_path / "step")
    assert (tmp_path / "step/kernels.png").exists()


def test_bad_data_are_refused_with_the_cause(job, tmp_path):
    job("run", source(), "truth", "receivers.sac=true")
    sac = (tmp_path / "truth/sac/XX.S00.vz.sac").read_bytes()
    (tmp_path / "cut.sac").write_bytes(sac[:700])
    (tmp_path / "nan.sac").write_bytes(sac[:700] + struct.pack("<f", np.nan) + sac[704:])
    (tmp_path / "text.txt").write_text("0 1\n1 2\n")
    for name, row in ("late", "S00,Z,7,9"), ("stranger", "Q,Z,1,2"), ("east", "S00,BHE,1,2"):
        (tmp_path / f"{name}.csv").write_text(f"station,component,begin,end\n{row}\n")
    text = source() + '[data]\nfile = "truth/receivers.nc"\n'
    for setting, cause in {
        "data.file=cut.sac": "samples and holds 17",
        "data.file=nan.sac": "not finite",
        "data.file=text.txt": "no receivers.nc, binary SAC or miniSEED",
        "data.quantity=displacement": "has no ux",
        "data.band=[1, 20]": "shorten receivers.interval",
        "data.windows=late.csv": "late.csv:2: the window from 7 to 9 s",
        "data.windows=stranger.csv": "no station 'Q'",
        "data.windows=east.csv": "not among data.components",
        "source[0].origin_time='2021-03-04T06:06:30'": "has no data",
    }.items():
        assert cause in job("gradient", text, "refused", setting, status=2)
    assert "needs a [[material]] with a grid" in job("invert", text, "refused", status=2)
    assert "times as large" in job("gradient", text, "loud", "data.scale=1e9")
    assert not list((tmp_path / "refused").glob("*.nc"))
