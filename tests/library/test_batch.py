import csv
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lifemask.avatar.shape_keys import adapt_weights
from lifemask.batch import dispatch, executors, reports
from lifemask.batch.job import Outcome, make_head
from lifemask.batch.ledger import LEDGER, open_ledger
from lifemask.cli import main
from lifemask.resources import ASSETS

QUICK = "--method fast --format json"
TEXTURED = "--method fast --light --texture-size 512"
on_this_machine = executors.on_this_machine


@pytest.fixture(autouse=True)
def add(sample, tmp_path, monkeypatch):
    """Jobs run on a thread, which starts faster than a process, unless a test says otherwise."""

    @contextmanager
    def on_a_thread(count):
        with ThreadPoolExecutor(1) as pool:
            yield executors.Workers(pool, lambda: 2)

    def add(*names):
        for name in names:
            Path("in", name).parent.mkdir(parents=True, exist_ok=True)
            Path("in", name).write_bytes(sample.read_bytes() + os.fsencode(name))  # each with contents of its own

    monkeypatch.setattr(executors, "on_this_machine", on_a_thread)
    monkeypatch.chdir(tmp_path)
    add("me.jpg")
    return add


def batch(options=QUICK, out="out", folder="in"):
    return main(["batch", folder, "-o", out, *options.split()])


def column(name, path="out/summary.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {row["source"]: row[name] for row in csv.DictReader(file)}


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_makes_what_reconstruct_makes_and_reports_the_rest(capsys):
    Path("in/notes.jpg").write_text("not a picture")
    Path("in/._me.jpg").write_text("a Mac's companion file")
    Image.new("RGB", (200, 200), "white").save("in/wall.PNG")
    assert batch(TEXTURED) == 1
    assert column("status") == {"me.jpg": "made", "notes.jpg": "failed", "wall.PNG": "failed"}
    assert "No face" in column("message")["wall.PNG"]
    assert "notes.jpg is not a JPEG" in capsys.readouterr().err
    assert {path.name for path in Path("out").iterdir()} == {"me.glb", "summary.csv", "contact-sheet-001.jpg", LEDGER}
    assert main(["reconstruct", "in/me.jpg", "-o", "me.glb", *TEXTURED.split()]) == 0
    assert Path("out/me.glb").read_bytes() == Path("me.glb").read_bytes()
    red, _, blue = np.array(Image.open("out/contact-sheet-001.jpg"))[80:100, 70:90].mean(axis=(0, 1))
    assert red > blue + 20 > 100  # skin, in the middle of the first cell


def test_skips_only_what_is_still_right(add):
    add("other.jpg")

    def made(options=QUICK, **places):
        assert batch(options, **places) == 0
        return [name for name, status in column("status").items() if status == "made"]

    assert made() == ["me.jpg", "other.jpg"]
    sheet = Path("out/contact-sheet-001.jpg").read_bytes()
    Path("in/me.jpg").touch()
    assert made() == []
    assert Path("out/contact-sheet-001.jpg").read_bytes() == sheet
    before = (photo := Path("in/other.jpg")).stat()
    photo.write_bytes(photo.read_bytes()[:-1] + b"!")
    os.utime(photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert made() == ["other.jpg"]
    Path("out/me.json").unlink()
    assert made() == ["me.jpg"]
    Path("in").rename("moved")
    assert made(folder="moved") == []
    assert made(f"{QUICK} --light", folder="moved") == ["me.jpg", "other.jpg"]
    assert column("head") == {"me.jpg": "me.json", "other.jpg": "other.json"}


def test_other_networks_at_the_same_path_are_noticed():
    Path("nets").mkdir()
    network = (ASSETS / "regressor.onnx").read_bytes()
    for doc_string, status in ((b"", "made"), (b"", "skipped"), (b"\x32\x03new", "made")):
        Path("nets/regressor.onnx").write_bytes(network + doc_string)
        assert batch(f"{QUICK} --networks nets") == 0
        assert column("status") == {"me.jpg": status}


def test_names_never_clash_and_stay_put(add):
    assert batch() == 0
    add("ME.jpeg", "me.bmp", "sub/me.jpg", "me.bmp.jpg")
    assert batch(f"{QUICK} --light") == 0
    names = {
        "me.jpg": "me",
        "ME.jpeg": "ME.jpeg",
        "me.bmp": "me.bmp",
        "me.bmp.jpg": "me.bmp.jpg",
        "sub/me.jpg": "sub/me",
    }
    assert column("head") == {photo: f"{name}.json" for photo, name in names.items()}
    add("../elsewhere/me.jpg")
    assert batch(folder="elsewhere") == 0
    assert column("head") == {"me.jpg": "me.jpg.json"}


def test_the_users_files_survive_in_a_shared_folder(add):
    add("me_albedo.jpg", "contact-sheet-001.jpg")
    for name in ("me_albedo.jpg", "contact-sheet-001.jpg", "summary.csv", ".lifemask-notes"):
        Path("in", name).write_text("mine")
    theirs = contents()
    for _ in range(2):
        assert batch(f"{TEXTURED} --format obj", out="in") == 1
        assert column("head", "in/summary-2.csv") == {
            "contact-sheet-001.jpg": "",
            "me.jpg": "me.jpg.obj",
            "me_albedo.jpg": "",
        }
    assert theirs.items() <= contents().items()


def test_an_edited_head_is_kept_and_results_are_not_photos():
    assert batch(out="in/first") == batch(out="in/out") == 0
    Path("in/out/me.json").write_text("edited")
    assert batch(out="in/out") == 0
    assert column("head", "in/out/summary.csv") == {"me.jpg": "me.jpg.json"}
    assert Path("in/out/me.json").read_text() == "edited"


def test_a_head_for_each_subfolder(add):
    add("007/a.jpg", "007/b.jpg", "class/Ann v1.2/a.jpg")
    assert batch(f"{QUICK} --per-subfolder") == 0
    assert column("head") == {"007/": "007.json", "class/Ann v1.2/": "class/Ann v1.2.json", "me.jpg": "me.json"}
    assert len(json.loads(Path("out/007.json").read_text())["views"]) == 2
    add("007/c.jpg")
    assert batch(f"{QUICK} --per-subfolder") == 0
    assert list(column("status").values()) == ["made", "skipped", "skipped"]


def test_names_stay_text_in_a_spreadsheet(add):
    add("=1+1.jpg", "-x.jpg", "@a;+b.jpg", "李, Ζωή.jpg")
    assert batch() == 0
    assert Path("out/summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert set(column("head").values()) == {"'=1+1.json", "'-x.json", "'@a;'+b.json", "李, Ζωή.json", "me.json"}
    assert list(column("head")) == ["'-x.jpg", "'=1+1.jpg", "'@a;'+b.jpg", "me.jpg", "李, Ζωή.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such files")
def test_odd_files_do_not_stop_it(add):
    add(os.fsdecode(b"caf\xe9.jpg"))
    os.mkfifo("in/pipe.jpg")
    Path("in/gone.jpg").symlink_to("nowhere")
    assert batch() == 1
    assert column("status") == {"caf\\udce9.jpg": "made", "gone.jpg": "failed", "me.jpg": "made", "pipe.jpg": "failed"}


def test_the_sheet_has_pages_and_old_ones_go(add, monkeypatch):
    monkeypatch.setattr(reports, "HEADS_PER_SHEET", 2)
    add("a.jpg", "b.jpg")
    assert batch() == 0
    assert list(column("sheet").values()) == [f"contact-sheet-00{page}.jpg" for page in (1, 1, 2)]
    Path("in/a.jpg").unlink()
    assert batch() == 0
    assert [path.name for path in Path("out").glob("*.jpg")] == ["contact-sheet-001.jpg"]


def test_a_format_of_blenders_is_written_on_its_thread():
    writers = {".fbx": lambda head, path: {path: f"{len(head.views)} view".encode()}}
    assert main(["batch", "in", "-o", "out", "--format", "fbx", *TEXTURED.split()], writers) == 0
    assert Path("out/me.fbx").read_text() == "1 view"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone -o out", "Cannot read the folder gone"),
        ("in/me.jpg -o out", "Cannot read the folder"),
        ("empty -o out", "no photos in empty"),
        ("in -o in/me.jpg", "Cannot make the folder"),
        ("in -o foreign", "Choose another folder"),
        ("in -o out --texture-size 7", "texture's size"),
        ("in -o out --face -1", "face's number"),
        ("in -o out --model in/me.jpg", "not a kind of file that holds a model"),
        ("in -o out --jobs 0", "1 or more"),
        ("in -o out --scheduler tcp://127.0.0.1:1", "extra [cluster]"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, message, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    Path("empty").mkdir()
    Path("foreign").mkdir()
    Path("foreign", LEDGER).write_text("something else that has this name")
    before = contents()
    assert main(["batch", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents() == before
    assert not Path("out").exists()


def test_two_runs_cannot_share_a_folder(capsys):
    assert batch() == 0
    with open_ledger(Path("out")):
        assert batch() == 1
    assert "another batch is using it" in capsys.readouterr().err


def test_few_jobs_are_in_flight(monkeypatch):
    monkeypatch.setattr(dispatch, "make_head", Outcome)
    planned = []
    with executors.on_this_machine(None) as workers:
        results = dispatch.outcomes(workers, range(500), lambda key: planned.append(key) or "job")
        ahead = [len(planned) - done for done, _ in enumerate(results)]
    assert (len(ahead), max(ahead)) == (500, 2)


def die_on_poison(job):
    if "poison" in job.file_name:
        os._exit(7)
    return make_head(job)


def test_a_photo_that_kills_its_worker_fails_alone(add, monkeypatch):
    monkeypatch.setattr(executors, "on_this_machine", on_this_machine)
    monkeypatch.setattr(dispatch, "make_head", die_on_poison)
    add("poison.jpg", "z.jpg")
    assert batch(f"{QUICK} --jobs 1") == 1
    assert column("status") == {"me.jpg": "made", "poison.jpg": "failed", "z.jpg": "made"}
    assert "exit status 7" in column("message")["poison.jpg"]


KILLED_WHILE_WRITING = """
import os, pathlib, signal, sys
from lifemask.cli import main
replace = pathlib.Path.replace
def replace_or_die(draft, path):
    return os.kill(os.getpid(), signal.SIGKILL) if path.name == "you.json" else replace(draft, path)
pathlib.Path.replace = replace_or_die
main(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_leaves_no_workers_and_the_next_run_tidies_up(add):
    add("sub/you.jpg", "z.jpg")
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, "batch", "in", "-o", "out", "--jobs", "1", *QUICK.split()]
    # The workers inherit the pipes, so this returns only once all have ended.
    assert subprocess.run(command, capture_output=True, timeout=300).returncode == -signal.SIGKILL
    assert [path.name[0] for path in Path("out/sub").iterdir()] == ["."]
    assert batch() == 0
    assert column("status") == {"me.jpg": "skipped", "sub/you.jpg": "made", "z.jpg": "made"}
    assert not list(Path("out").rglob(".*"))


def test_a_cluster_makes_the_same_heads(add):
    distributed = pytest.importorskip("distributed")
    add("sub/you.jpg")
    Path("in/notes.jpg").write_text("not a picture")
    assert batch(out="here") == 1
    where = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **where
    ) as cluster:
        assert batch(f"{QUICK} --scheduler {cluster.scheduler_address}") == 1
    for name in ("status", "message", "yaw"):
        assert column(name) == column(name, "here/summary.csv")
    ours, theirs = (json.loads(Path(folder, "sub/you.json").read_text())["identity"] for folder in ("here", "out"))
    assert theirs == pytest.approx(ours, abs=1e-3)


def test_quick_key_weights_match_the_keys(head):
    view, shape = head.views[0], head._shape
    exact = adapt_weights(view.fit.expression, shape.fitted.expressions, shape.working_keys)
    assert list(view.expression.values()) == pytest.approx(exact, abs=0.005)
