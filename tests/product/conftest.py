import pytest
from cases import CASES


@pytest.fixture
def make_case(bin_dir):
    def make(name, size="small"):
        if not (bin_dir / f"seiche-{name}").exists():
            pytest.skip(f"seiche-{name} is switched off")
        return CASES[name](size)

    return make


@pytest.fixture(scope="session")
def clean_output(seiche, tmp_path_factory):
    """The folder of results of a small case, run once on tidy files."""
    folders = {}

    def find(case):
        if case.name not in folders:
            folder = tmp_path_factory.mktemp(case.name)
            seiche(case.name, "run", case.write(folder / "case"), "--output", folder / "output")
            folders[case.name] = folder / "output"
        return folders[case.name]

    return find
