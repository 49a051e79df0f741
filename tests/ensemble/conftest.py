"""Small ensembles on disk, for the tests of seiche-enkf."""

import netCDF4
import numpy as np
import pytest


class Case:
    """A folder with members, a table of observations and a run file."""

    members = 6

    def __init__(self, folder, seiche):
        self.folder = folder
        self.seiche = seiche
        self.output = folder / "output"
        folder.mkdir()

    def write(self, name, variables, file_format="NETCDF4", **storage):
        """`variables` maps names to (dimensions, values, attributes), stored as given.

        `storage` holds netCDF4's options for those of three dimensions.
        """
        (self.folder / name).parent.mkdir(exist_ok=True)
        with netCDF4.Dataset(self.folder / name, "w", format=file_format) as file:
            for key, (dimensions, values, attributes) in variables.items():
                values, attributes = np.asarray(values), dict(attributes)
                for dimension, size in zip(dimensions.split(), values.shape, strict=True):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, size)
                fill = attributes.pop("_FillValue", None)
                options = storage if values.ndim == 3 else {}
                variable = file.createVariable(
                    key, values.dtype, dimensions.split(), fill_value=fill, **options
                )
                variable.set_auto_maskandscale(False)
                variable.setncatts(attributes)
                variable[...] = values

    def write_members(self, variables_of, pattern="m{}.nc", **options):
        for member in range(self.members):
            self.write(pattern.format(member), variables_of(member), **options)

    def run(self, settings, table, *arguments, command="run", **options):
        (self.folder / "obs.csv").write_text(table)
        (self.folder / "run.toml").write_text(
            'observations.files = "obs.csv"\nobservations.outlier_threshold = false\n' + settings
        )
        run_file = self.folder / "run.toml"
        return self.seiche(
            "enkf", command, run_file, "--output", self.output, *arguments, **options
        )

    def stored(self, name, variable):
        with netCDF4.Dataset(self.folder / name) as file:
            file.set_auto_maskandscale(False)
            return file[variable][...]

    def outcomes(self):
        with netCDF4.Dataset(self.output / "observations.nc") as file:
            return [file["outcome"].flag_meanings.split()[code] for code in file["outcome"][:]]


@pytest.fixture
def new_case(tmp_path, seiche):
    return lambda name="case": Case(tmp_path / name, seiche)
