import contextlib
import re

import pytest

from fastroc._app.cli.messages import as_flag
from fastroc._app.files.opening import open_dataset
from fastroc._errors import worded


@pytest.fixture
def read(tmp_path):
    def read(content, samples=None, **options):
        for name, data in ("data", content), ("sheet", samples or ""):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return open_dataset(tmp_path / "data", samples=samples and tmp_path / "sheet", **options)

    return read


@contextlib.contextmanager
def refused(match):
    """Expect an error, as the command line words it."""
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        yield
    assert re.search(match, worded(caught.value, as_flag))
