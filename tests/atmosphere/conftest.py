import pytest


@pytest.fixture
def atmos(seiche, tmp_path):
    def run(text, *settings, output="output", command="run", **options):
        (tmp_path / "run.toml").write_text(text)
        words = [word for setting in settings for word in ("--set", setting)]
        folder = ["--output", tmp_path / output] if command == "run" else []
        return seiche("atmos", command, tmp_path / "run.toml", *folder, *words, **options)

    return run
