"""Bad input ends the run with one message that names it, and writes nothing."""

import re

import netCDF4
import numpy as np
import pytest

NODES = ["0 0 0", "1000 0 0", "0 1000 0", "0 0 -3000", "1500 1500 -3000"]
SKIN = ["1 2 3", "1 2 4", "1 3 4", "2 3 5", "2 4 5", "3 4 5"]
TWO_CELLS = {
    "mesh": '[mesh]\nfile = "mesh.msh"\n',
    "receivers": "[receivers]\ninterval = 0.1\npoints.A = [400, 500, -1400]\n",
}


def write_mesh(folder, nodes=NODES, skin=SKIN, cells=("1 2 3 4", "2 3 4 5"), groups=(1, 1)):
    elements = [f"2 2 105 1 {corners}" for corners in skin]
    elements += [f"4 2 {g} 1 {corners}" for g, corners in zip(groups, cells, strict=True)]
    sections = ["$MeshFormat\n2.2 0 8\n$EndMeshFormat"]
    for name, lines in (("Nodes", nodes), ("Elements", elements)):
        numbered = [f"{i} {line}" for i, line in enumerate(lines, 1)]
        sections += [f"${name}", str(len(lines)), *numbered, f"$End{name}"]
    (folder / "mesh.msh").write_text("\n".join(sections) + "\n")


def assert_refused(run, *phrases):
    assert run.text.count("error:") == 1, run.text
    for phrase in phrases:
        assert phrase in run.text
    assert not list(run.folder.glob("*"))


@pytest.mark.parametrize(
    ("mesh", "phrases"),
    [
        ({"skin": SKIN[2:]}, ["no boundary condition", "2 in all", "the face at ("]),
        ({"skin": [*SKIN, "2 3 4"]}, ["inside the mesh", "surface 105"]),
        ({"nodes": [*NODES[:4], "500 500 0"]}, ["element 8 at (375, 375, -750) is flat"]),
        ({"nodes": [*NODES[:4], "100 100 -100"]}, ["on the same side"]),
        ({"nodes": NODES[:4]}, ["unknown node 5"]),
        ({"cells": (), "groups": ()}, ["no tetrahedra"]),
        ({"groups": (1, 7)}, ["volume 7 has no material", "element 8"]),
    ],
)
def test_faulty_mesh(wave, tmp_path, mesh, phrases):
    write_mesh(tmp_path, **mesh)
    assert_refused(wave("material.volume=1", status=2, **TWO_CELLS), "mesh.msh", *phrases)


def test_mirrored_and_doubly_grouped_elements_change_nothing(wave, tmp_path):
    write_mesh(tmp_path)
    plain = wave(**TWO_CELLS).read()["vx"]
    write_mesh(tmp_path, cells=("2 1 3 4", "2 1 3 4", "5 2 3 4"), groups=(9, 1, 1))
    assert plain.any()
    assert (wave("material.volume=1", ranks=3, **TWO_CELLS).read()["vx"] == plain).all()


@pytest.mark.parametrize(
    ("setting", "phrases"),
    [
        ("material.vs=5500", ["run.toml:", "material[0]", "impossible", "bulk modulus"]),
        ("material.qs=50", ["attenuation", "reference_frequency"]),
        ("material.vs=0", ["source[0]", "water"]),
        ("material.volume=1", ["volume 2 has no material"]),
        ("mesh.absorbing=walls", ["'walls'", "6 ('top')"]),
        ("mesh.periodic=xmin", ["periodic face", "no twin"]),
        ("source.position=[0,0,1500]", ["source[0]", "(0, 0, 1500) lies outside", "z up"]),
        ("receivers.points.C=[0,0,10]", ["'C' at (0, 0, 10) lies outside", "snap"]),
        ("receivers.intervall=1", ["did you mean 'interval'"]),
        ("receivers.interval=1e-12", ["at most 1e+09 samples"]),
        ("mesh.box.spacing=0.9", ["mesh.box.spacing", "at most", "metres"]),
        ("mesh.box.z=[-200,0]", ["run.toml:9: mesh.box.interfaces", "between -200 and 0"]),
        ("mesh.box.interfaces=[-9,-9]", ["mesh.box.interfaces", "different heights"]),
        ("mesh.box.fine.x=[1,1]", ["mesh.box.fine.x", "two different"]),
        ("receivers.quantities=strain", ["receivers.quantities", "'strain' is not known"]),
        ("end_time=1e12", ["above the limit", "set by", "element at"]),
        ("source.moment_tensor.xy=1e200", ["source[0]", "overflows"]),
        ("material.vp=1e200", ["material[0]", "overflow"]),
        ("order=7", ["2 to 6"]),
    ],
)
def test_faulty_setting(wave, setting, phrases):
    assert_refused(wave(setting, status=2), *phrases)


def test_puml_that_claims_an_absurd_size(wave, tmp_path):
    with netCDF4.Dataset(tmp_path / "mesh.h5", "w") as file:
        for name, size in {"cell": 20_000_000, "node": 5, "corner": 4, "axis": 3}.items():
            file.createDimension(name, size)
        file.createVariable("geometry", "f8", ("node", "axis"))
        file.createVariable("connect", "i8", ("cell", "corner"))
        for name in ("group", "boundary"):
            file.createVariable(name, "i4", ("cell",))
    assert_refused(wave(mesh='[mesh]\nfile = "mesh.h5"\n', status=2), "connect", "cannot hold")


@pytest.mark.parametrize(("subfaults", "samples"), [(19_000_000, 1), (1, 400_000_000)])
def test_nrf_that_claims_an_absurd_size(wave, tmp_path, subfaults, samples):
    with netCDF4.Dataset(tmp_path / "fault.nrf", "w") as file:
        sizes = {"source": subfaults, "offset": subfaults + 1, "direction": 3, "sample": samples}
        for name, size in sizes.items():
            file.createDimension(name, size)
        vector = file.createCompoundType(np.dtype([(axis, "f8") for axis in "xyz"]), "Vector3")
        for name in ("centres", "subfaults"):
            file.createVariable(name, vector, ("source",))
        file.createVariable("sroffsets", "u4", ("offset", "direction"))
        for component in "123":
            file.createVariable("sliprates" + component, "f8", ("sample",))
    run = wave(source='[[source]]\nfile = "fault.nrf"\n', status=2)
    assert_refused(run, "fault.nrf", "cannot hold")


def test_a_name_too_long_for_sac_is_refused_before_the_run(wave):
    run = wave("receivers.sac=true", f"receivers.points.{'A' * 300}=[0,0,0]", status=2)
    assert_refused(run, "too long for a SAC file")


def test_a_run_without_sources_is_refused(wave):
    assert_refused(wave(source="", status=2), "run.toml", "add a [[source]]")


def test_an_unwritable_folder_is_found_before_the_mesh_is_read(wave, tmp_path):
    (tmp_path / "taken").write_text("")
    write_mesh(tmp_path, nodes=NODES[:4])
    assert "cannot write to" in wave(output="taken/run", status=1, **TWO_CELLS).text


def test_one_message_from_three_ranks(wave):
    assert_refused(wave("material.volume=1", status=2, ranks=3), "volume 2 has no material")


@pytest.mark.parametrize("ranks", [1, 2])
def test_blow_up_is_a_failure_with_a_place(wave, ranks):
    run = wave("step_factor=2.5", status=3, ranks=ranks)
    assert_refused(run, "blew up", "worst in element", "step_factor")


def test_check_warns_of_a_coarse_source_and_a_negative_bulk_q(wave):
    lossy = "[attenuation]\nreference_frequency = 1\nband = [0.1, 10]\n"
    settings = ("source.moment_rate.sigma=0.02", "material.qp=300", "material.qs=20")
    text = wave(*settings, command="check", extra=lossy).text
    for phrase in ("too coarse", "bulk Q is negative", "fitted within", "Mw 3.94", "memory"):
        assert phrase in text


def test_one_quality_factor_alone_is_refused(wave):
    lossy = "[attenuation]\nreference_frequency = 1\nband = [0.1, 10]\n"
    assert_refused(wave("material.qs=50", extra=lossy, status=2), "only one of qp and qs")


def test_slivers_are_named_and_do_not_set_the_cost(wave):
    text = wave("mesh.box.z=[-30000,0]", "mesh.box.interfaces=[-2]", command="check").text
    assert re.search(r"set by +element \d+ at \(.*, -[01]\.?\d*\), with edges", text)
    assert float(re.search(r"([\d.]+) times fewer updates", text)[1]) > 10


@pytest.mark.parametrize("setting", ["receivers.interval=1e-4", "output.volume_interval=0.5"])
def test_a_failed_write_gives_one_line_and_no_file(wave, setting, full_disk):
    run = wave(setting, status=1, env=full_disk(40_000))
    assert run.text.splitlines()[-1].endswith("is the disk full?")
    assert "HDF5-DIAG" not in run.text
    assert not [path for path in run.folder.rglob("*") if path.is_file()]
