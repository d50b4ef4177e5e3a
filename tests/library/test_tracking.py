import json
import struct
import wave

import cv2
import numpy as np
import pytest
from PIL import Image

import lifemask
from lifemask.cli import main
from lifemask.evaluation.performance import perform, script, write_clip
from lifemask.evaluation.video import score
from lifemask.perception.photo import Photo
from lifemask.tracking import video
from lifemask.tracking.person import Person, load_person
from lifemask.tracking.smoothing import smooth
from lifemask.tracking.thinning import Sight, telling

SIDE = 256


@pytest.fixture(scope="module")
def performance(model):
    true = script(model.expression_names, 2, rng := np.random.default_rng(100))
    return true, list(perform(model, true, SIDE, rng))


@pytest.fixture(scope="module")
def face(sample, head):
    marks = head.views[0].landmarks
    middle, reach = marks.mean(axis=0), 1.2 * np.ptp(marks, axis=0).max()
    return np.array(Image.open(sample).crop((*(middle - reach), *(middle + reach))).resize((SIDE, SIDE)))


@pytest.fixture
def film(tmp_path):
    def film(pictures, rate=30, name="clip.mp4"):
        write_clip(tmp_path / name, pictures, pictures[0].shape[1::-1], rate)
        return tmp_path / name

    return film


def rewrite_table(data, name, table):
    """Replaces one of an MP4's sample tables, and corrects the lengths of the boxes around it."""
    start = data.rfind(name)
    end = start - 4 + int.from_bytes(data[start - 4 : start])
    for at in [data.rfind(box) - 4 for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", name)]:
        data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + len(table) - (end - start)).to_bytes(4)
    data[start:end] = table


def test_a_known_performance_is_recovered(performance, film):
    (true, pictures), shares = performance, []
    take = lifemask.track(film(pictures), progress=lambda share, step: shares.append(share))
    figures = score(take, true)
    assert min(figures[key] for key in ("jaw", "blink", "smile")) > 0.9 and figures["lost"] == 0
    assert [figures[turn] for turn in ("yaw", "pitch", "roll")] == pytest.approx([1, 1, 1], abs=0.1)
    assert take.seen.all() and not take.warnings and take.times == pytest.approx(true.times, abs=1e-3)
    assert take.curve("jawOpen").min() < 0.05
    to_the_right = true.curve("eyeLookInLeft") - true.curve("eyeLookOutLeft")
    assert all(np.corrcoef(yaw, to_the_right)[0, 1] > 0.8 for yaw in take.eye_angles[:, :, 0].T)
    assert shares == sorted(shares) and shares[0] >= 0 and 0.9 < shares[-1] <= 1


def test_the_eyes_turn_as_live_link_counts(model):
    keys = np.eye(52)[[model.expression_names.index(name) for name in ("eyeLookOutRight", "eyeLookDownLeft")]]
    assert np.sign(Person(model, model.mean).gaze(keys)).tolist() == [[0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 0]]


def test_the_subject_is_not_mistaken_for_a_bystander_or_a_newcomer(face, performance, film):
    nobody, stranger, twin = np.full_like(face, 90), performance[1][0], cv2.resize(face, (200, 200))
    twin = cv2.copyMakeBorder(twin, 28, 28, 28, 28, cv2.BORDER_REPLICATE)
    scenes = [(nobody, nobody), (face, twin), (nobody, twin), (stranger, twin), (face, twin), (stranger, face)]
    take = lifemask.track(film([np.hstack(scene) for scene in scenes[:5] for _ in range(3)], rate=5))
    assert take.seen.tolist() == np.repeat([False, True, False, False, True], 3).tolist()
    assert "several faces" in take.warnings[0] and "9 of 15" in take.warnings[1]
    assert not take.weights[0].any() and np.ptp(take.head_angles, axis=0).max() < 0.03
    crossed = lifemask.track(film([np.hstack(scene) for scene in [(face, stranger)] * 2 + [scenes[5]] * 2]))
    assert crossed.seen.all() and np.ptp(crossed.head_angles, axis=0).max() < 0.03


def test_the_command_takes_a_saved_head_and_mirrors(head, face, film, tmp_path, capsys):
    path, fit, output = film([face] * 3, name="é 100%d.mp4"), tmp_path / "head.json", tmp_path / "take.csv"
    head.save(fit)
    assert main(["track", str(path), "-o", str(output), "--head", str(fit), "--mirror"]) == 0
    saved, direct = lifemask.load_take(output, mirror=True), lifemask.track(path, head)
    assert saved.weights == pytest.approx(direct.weights, abs=1e-4) and len(saved.times) == 3
    assert saved.head_angles == pytest.approx(direct.head_angles, abs=1e-4)
    assert direct.curve("mouthSmileLeft") == pytest.approx(head.views[0].expression["mouthSmileLeft"], abs=0.15)
    output.unlink()
    assert main(["track", str(path), "-o", str(output), "--face", "1"]) == 1
    assert "has no face 1" in capsys.readouterr().err and not output.exists()


def test_a_head_is_held_only_if_the_clip_shows_its_person(head, face, performance, film):
    for pictures, is_held in (([face] * 2, True), (performance[1][:2], False)):
        given, fitted = (lifemask.track(film(pictures), shape) for shape in (head, None))
        assert np.allclose(given.weights, fitted.weights) != is_held
        assert any("unlike the head" in warning for warning in given.warnings) != is_held


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"identity": [0]}, "not a saved fit"),
        ({"identity": [1e9] * 220}, "not a saved fit"),
        ({"correction": {"width": 1}}, "not a saved fit"),
        ({"model": "Another"}, "fitted with Another"),
        ({"lifemask_fit": 99}, "newer version"),
    ],
)
def test_a_bad_saved_head_is_refused(model, tmp_path, change, cause):
    fit = {"lifemask_fit": 1, "model": model.name, "identity": [0] * 220}
    (tmp_path / "head.json").write_text(json.dumps(fit | change))
    with pytest.raises(lifemask.LifemaskError, match=cause):
        load_person(tmp_path / "head.json", model)


def test_a_phones_clip_is_turned_upright_and_keeps_its_uneven_times(face, film):
    upright = face[:, :192]
    data = bytearray((path := film([np.rot90(upright)] * 4, rate=10)).read_bytes())
    struct.pack_into(">9i", data, data.rfind(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    (tick,) = struct.unpack_from(">i", data, data.rfind(b"stts") + 16)
    rewrite_table(data, b"stts", b"stts" + struct.pack(">6i", 0, 2, 2, tick // 2, 2, 3 * tick // 2))
    path.write_bytes(data)
    with video.open_video(path) as clip:
        times, pictures = zip(*((time, clip.picture().pixels) for time in clip.times()), strict=True)
    assert times == pytest.approx([0, 0.05, 0.1, 0.25]) and cv2.absdiff(pictures[0], upright.copy()).mean() < 6


def test_only_frames_that_their_neighbours_tell_are_left_out(face):
    found = lifemask.reconstruct(face, method="fast").views[0].observation.face
    blink, eye = face.copy(), found.marks[36:42, :2].mean(axis=0).astype(int).tolist()
    cv2.circle(blink, eye, 6, face[eye[1] + 15, eye[0]].tolist(), -1)

    def solved(pictures, rate=30):
        sights = [
            None if each is None else Sight(at / rate, Photo("", each), found) for at, each in enumerate(pictures)
        ]
        return [round(sight.time * rate) for sight in telling(sights)]

    assert solved([face] * 6) == [0, 2, 4, 5] and solved([face] * 3, rate=15) == [0, 1, 2]
    assert solved([face, blink, face, face, face]) == [0, 1, 2, 4]
    assert solved([None, face, face, None, face, face, face]) == [1, 2, 4, 6]


def test_smoothing_removes_jitter_without_lag_and_stops_at_gaps():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.02, 0.045, 300))
    seen, turn = np.arange(300) != 150, 0.5 * np.sin(2 * np.pi * times) + (np.arange(300) > 150)
    smoothed = smooth(times, seen, (turn + rng.normal(0, 0.01, 300))[seen, None], ("head",))[:, 0]
    assert np.sqrt(np.mean((smoothed - turn[seen]) ** 2)) < 0.007


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "mpg", "ts"])
def test_a_clip_that_is_cut_off_is_refused(face, film, suffix):
    path = film([face] * 3, name=f"clip.{suffix}")
    with video.open_video(path) as clip:
        assert len(list(clip.times())) == 3
    path.write_bytes(path.read_bytes()[:5001])
    with pytest.raises(lifemask.VideoError, match="is cut off"):
        lifemask.track(path)


def test_an_impossible_seek_raises_nothing_inside_opencv(sample):
    with video._Stream(sample.open("rb", buffering=0)) as stream:
        assert (stream.seek(-1), stream.seek(5)) == (-1, 5)


def test_bad_input_gets_one_message(face, film, sample, tmp_path, capfd):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile {film([face] * 2, name='1.mp4').name}\n")
    (tmp_path / "hollow.mp4").write_bytes(b"\0\0\0\x10ftypisom\0\0\0\0")
    causes = {
        sample: "is not an MP4",
        tmp_path / "sound.wav": "is not an MP4",
        tmp_path / "list.mp4": "is not an MP4",
        tmp_path / "hollow.mp4": "no moving pictures",
        tmp_path / "%d.mp4": "Cannot read",
        tmp_path: "not a file",
        (tmp_path / "1.mp4").as_uri(): "only local files",
        film([np.full_like(face, 90)] * 2): "No face",
    }
    capfd.readouterr()
    for path, cause in causes.items():
        assert main(["track", str(path), "-o", str(tmp_path / "take.csv")]) == 1
        message = capfd.readouterr().err
        assert message.startswith("lifemask: error: ") and cause in message and message.count("\n") == 1
    assert not (tmp_path / "take.csv").exists()
    for arguments, cause in (((0,), "by its path"), ((sample, 3), "head= takes")):
        with pytest.raises(lifemask.LifemaskError, match=cause):
            lifemask.track(*arguments)


@pytest.mark.parametrize(("limit", "value"), [("MAX_SECONDS", 0.05), ("MAX_FRAMES", 2), ("MAX_PIXELS", 1000)])
def test_input_past_a_limit_is_refused(face, film, monkeypatch, limit, value):
    monkeypatch.setattr(video, limit, value)
    with pytest.raises(lifemask.VideoError, match="limit"):
        lifemask.track(film([face] * 3))


def test_the_benchmark_scores_a_folder_of_clips(face, film, tmp_path, capsys):
    assert main(["evaluate", "video", str(tmp_path)]) == 1
    film([face] * 4)
    assert main(["evaluate", "video", str(tmp_path)]) == 0
    name, seen, jitter, *_ = capsys.readouterr().out.splitlines()[1].split()
    assert (name, float(seen)) == ("clip.mp4", 1) and float(jitter) < 0.003
