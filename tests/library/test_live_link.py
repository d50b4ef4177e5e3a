import subprocess
import sys

import numpy as np
import pytest

import lifemask
from lifemask.tracking import live_link
from lifemask.tracking.live_link import NAMES


@pytest.fixture
def take():
    rng = np.random.default_rng(0)
    times = np.cumsum(np.r_[0, rng.uniform(0.01, 0.08, 39)])
    rows = np.hstack([rng.uniform(0, 1, (40, 52)), rng.uniform(-0.6, 0.6, (40, 9))])
    return lifemask.Take.bridging(times, np.ones(40, bool), NAMES, rows, [])


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "take.csv").write_bytes(text.encode(encoding))
        return lifemask.load_take(tmp_path / "take.csv", **options)

    return load


def assert_same(one, other):
    assert one.names == other.names and one.times == pytest.approx(other.times, abs=1e-5)
    for part in ("weights", "head_angles", "eye_angles"):
        assert getattr(one, part) == pytest.approx(getattr(other, part), abs=1e-9)


def test_a_saved_take_has_the_apps_layout_and_reads_back(take, model, tmp_path):
    take.save(tmp_path / "take.csv")
    header, first, *rest = (line.split(",") for line in (tmp_path / "take.csv").read_text().splitlines())
    assert len(header) == 63 and len(rest) == 39 and first[:2] == ["00:00:00:00.000", "61"]
    assert header[:3] == ["Timecode", "BlendshapeCount", "EyeBlinkLeft"]
    assert header[16:20] == ["JawForward", "JawRight", "JawLeft", "JawOpen"]
    assert header[53:58] == ["TongueOut", "HeadYaw", "HeadPitch", "HeadRoll", "LeftEyeYaw"]
    assert first[19] == f"{take.curve('jawOpen')[0]:.10f}" and model.expression_names == NAMES
    assert_same(lifemask.load_take(tmp_path / "take.csv"), take)
    with pytest.raises(lifemask.OutputError, match=r"\.csv"):
        take.save(tmp_path / "take.txt")
    with pytest.raises(ValueError, match="read-only"):
        take.weights[0] = 0


def by_row(change):
    return lambda text: "\n".join(",".join(change(line.split(","))) for line in text.splitlines())


@pytest.mark.parametrize(
    ("resave", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace(",", "\t"), "utf-16"),
        (lambda text: text.replace(",", ";").replace(".", ","), "cp1252"),
        (lambda text: "Prise été\nsep=,\n\n" + text.upper() + ",,,\n\n", "cp1252"),
        (lambda text: text.replace("00:00:0", "'0:0:"), "utf-8"),
        (by_row(lambda cells: [f'"{cell.replace(".", ",")}"' for cell in cells]), "utf-8"),
        (by_row(lambda cells: ["note", *cells[::-1], ""]), "utf-8"),
    ],
)
def test_a_spreadsheets_copy_reads_the_same(take, load, resave, encoding):
    assert_same(load(resave(live_link.encode(take).decode()), encoding), take)


@pytest.mark.parametrize(("counted", "rate"), [(60, 60), (60, 30), (30, 30), (25, 25)])
@pytest.mark.parametrize("start", [45296, 86399])
def test_takes_play_at_their_true_speed_with_dropped_frames_and_across_midnight(load, counted, rate, start):
    kept = np.delete(np.arange(7, 130), [3, 40, 41])
    clock = [divmod(start * counted + frame * counted // rate, counted) for frame in kept]
    rows = [f"{s // 3600 % 24:02}:{s // 60 % 60:02}:{s % 60:02}:{frame:02}.417,0.5" for s, frame in clock]
    assert load("\n".join(["Timecode,JawOpen", *rows])).times == pytest.approx((kept - 7) / rate)


def test_mirroring_exchanges_the_sides(take, load):
    mirrored = load(live_link.encode(take).decode(), mirror=True)
    for one, other in (("eyeLookInLeft", "eyeLookInRight"), ("jawRight", "jawLeft"), ("jawOpen", "jawOpen")):
        assert mirrored.curve(one) == pytest.approx(take.curve(other))
    assert mirrored.head_angles == pytest.approx(take.head_angles * [-1, 1, -1])
    assert mirrored.eye_angles[:, 0] == pytest.approx(take.eye_angles[:, 1] * [-1, 1, -1])
    assert_same(mirrored.mirrored(), take)


def test_rows_without_values_are_bridged_and_missing_columns_are_named(load):
    cells = [",61,0.2,0.3", ",0", ",61,0.4,0.3", ",0", ",61,1.05,0.3"]
    rows = [f"1:00:{time}{row}" for time, row in zip(["00:00", "00:02", "00:04", "01:00", "02:00"], cells, strict=True)]
    take = load("\n".join(["Timecode,BlendShapeCount,JawOpen,HeadYaw", *rows]))
    assert take.seen.tolist() == [True, False, True, False, True] and "tongueOut" in take.warnings[0]
    assert take.curve("jawOpen") == pytest.approx([0.2, 0.3, 0.4, 0, 1.05])
    assert take.head_angles[:, 0] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no frame"),
        ("34:56.7,0.1,0.1", "line 2: the timecode '34:56.7'"),
        ("12:34:56.500,0.1,0.1", "as text"),
        ("0:0:0:1,1.234.567.890,0.1", "decimal mark"),
        ("0:0:0:1,1234567890,0.1", "decimal mark"),
        ("0:0:0:1,nan,0.1", "no weight"),
        ("0:0:0:1,0,1,0,1", "semicolons"),
        ("0:0:0:1,0.1", "cut off"),
        ("0:0:0:2,0,0\n0:0:0:1,0,0", "line 3: the timecode goes back"),
        ("0:0:0:2,0,0\n0:0:0:2,0,0", "same timecode"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(load, rows, cause):
    with pytest.raises(lifemask.TakeError, match=cause):
        load(f"Timecode,JawOpen,JawLeft\n{rows}")


def test_other_files_are_refused(load, sample, tmp_path, monkeypatch):
    for path, cause in ((sample, "not a Live Link"), (tmp_path, "not a file"), (tmp_path / "no.csv", "Cannot read")):
        with pytest.raises(lifemask.TakeError, match=cause):
            lifemask.load_take(path)
    with pytest.raises(lifemask.TakeError, match="more than one column"):
        load("Timecode,JawOpen,jawOpen\n0:0:0:0,0,1")
    monkeypatch.setattr(live_link, "MAX_BYTES", 10)
    with pytest.raises(lifemask.TakeError, match="limit"):
        load("Timecode,JawOpen\n0:0:0:0,0")


def test_reading_needs_only_numpy():
    probe = "import sys, lifemask; lifemask.load_take; sys.exit(bool({'scipy', 'cv2', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
