import pytest

pytest.importorskip("torch", reason="training needs the extra [train]")

from lifemask.cli import main
from lifemask.training.data.label import label_people
from lifemask.training.data.sample import write_shard


@pytest.fixture(scope="session")
def work(sample, tmp_path_factory):
    """A work folder made from the sample photo alone."""
    folder = tmp_path_factory.mktemp("work")
    (folder / "photos").mkdir()
    for index in range(2):
        write_shard(folder / f"photos/sample-{index:03}.npz", list(label_people([[sample]])))
    assert main(["train", "synthesize", str(folder), "--rounds", "3"]) == 0
    return folder
