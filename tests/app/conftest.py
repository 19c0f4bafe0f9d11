import pytest

from fastroc._app.files.opening import open_dataset


@pytest.fixture
def read(tmp_path):
    def read(content, samples=None, **options):
        for name, data in ("data", content), ("sheet", samples or ""):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return open_dataset(tmp_path / "data", samples=samples and tmp_path / "sheet", **options)

    return read
