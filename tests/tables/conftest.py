import pytest


@pytest.fixture
def saved(tmp_path):
    """Write lines to a file and give its path."""

    def save(lines, encoding="utf-8", name="data.csv"):
        path = tmp_path / name
        text = lines if isinstance(lines, str) else "\n".join(lines) + "\n"
        path.write_bytes(text.encode(encoding))
        return path

    return save
