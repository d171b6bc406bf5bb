"""Long recordings: annotations in, a timeline out."""

import csv
import json
import shutil
from dataclasses import replace
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest
from configured import experiment_of, extraction_of, method_of
from hypothesis import given
from hypothesis import strategies as st
from movers import on, recording, run, stbench_main, write_recordings

import stbench
from stbench.config.repeating import differences
from stbench.core.bouts import Event
from stbench.evaluation.segmentation import Tallies, edit_score
from stbench.experiment import extraction, segments
from stbench.experiment.runner import run_experiment, train_method
from stbench.pipeline.decoding import decode
from stbench.pipeline.encoding import encode, joined
from stbench.pipeline.windows import Piece, window_signatures
from stbench.video import write_video

SCRIPT = ["down", "rest", "pulse", "across", "down", "pulse"]
LABELS = [label.replace("rest", "nothing") for label in SCRIPT]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return write_recordings(tmp_path_factory.mktemp("recordings"))


def using(manifest):
    return ["dataset=recordings", f"dataset.manifest={manifest}", "n_jobs=1"]


@pytest.fixture(scope="module")
def model(events):
    return stbench.train(*using(events))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    write_video(path := tmp_path_factory.mktemp("new") / "new.avi", recording(SCRIPT, 11))
    return path


def test_the_figures_follow_their_definitions():
    # Letters are frames; "-" is nothing, and "?" has no label.
    pairs = [("aaaa--bbbb??aaaa", "aaa---abbbbb--aa"), ("bbbbbbbb", "bbbbb-bb")]
    frames = [tuple(np.array(["?-ab".index(c) - 1 for c in own]) for own in pair) for pair in pairs]
    tallies, weights = Tallies.of(frames, ["nothing", "a", "b"]), np.ones(2)
    expected = {
        "frame_accuracy": (10 + 7) / (14 + 8),
        "mean_class_accuracy": (2 / 2 + 5 / 8 + 10 / 12) / 3,
        "edit_score": ((1 - 1 / 4) + (1 - 1 / 2)) / 2,  # aba against aaba, and b against bb
        "f1_at_50": 2 * 4 / (4 + 6),  # overlaps of 3/4, 3/4, 2/4 and 5/8
        "f1_at_10": 2 * 4 / (4 + 6),  # the second piece of b finds its bout taken
    }
    assert {key: tallies.figure(key, weights) for key in expected} == pytest.approx(expected)
    short = Tallies.of([(np.ones(10, int), np.repeat([1, 0], [3, 7]))], ["nothing", "a"])
    assert [short.figure(f"f1_at_{n}", np.ones(1)) for n in (10, 25, 50)] == [1, 1, 0]


@given(*[st.lists(st.integers(0, 2), max_size=7).map(tuple)] * 2)
def test_the_edit_score_is_levenshteins(first, second):
    @cache
    def distance(a, b):
        if not (a and b):
            return len(a + b)
        return min(
            distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0])
        )

    expected = 1 - distance(first, second) / max(len(first), len(second), 1)
    assert edit_score(np.array(first), np.array(second)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_decoding_finds_the_likeliest_of_all_sequences(seed):
    rng = np.random.default_rng(seed)
    shares, moves = rng.dirichlet([0.5] * 3, 8), rng.dirichlet([1] * 3, 3) + 2 * np.eye(3)
    best = max(
        product(range(3), repeat=8),
        key=lambda p: shares[range(8), p].prod() * moves[p[:-1], p[1:]].prod(),
    )
    expected = [(label, len(list(own))) for label, own in groupby(best)]
    assert [(bout.label, bout.stop - bout.start) for bout in decode(shares, moves)] == expected


def test_a_bout_is_given_long_before_the_recording_ends():
    steps = iter(np.repeat([[0.9, 0.1], [0.1, 0.9]] * 50, 10, 0))
    assert next(decode(steps, np.array([[0.9, 0.1], [0.1, 0.9]])))[:3] == (0, 10, 0)
    assert len(list(steps)) > 970


@pytest.mark.parametrize("encoding", ["bow", "fisher", "bow_grid"])
def test_a_sum_of_steps_is_the_signature_of_the_windows_features(encoding):
    method = method_of(f"encoding={encoding}", "detector=dense", "scales=single", "descriptor=hog")
    (channel,), frames = method.channels, recording(SCRIPT[:2], 0)
    positions, vectors = whole = joined(own for _, own in extraction_of(frames).features([channel]))
    poolings = [channel.encoder.pooling([next(channel.encoder.learn(whole, [(4, 0)]))])]
    windows, t = [(0, 30), (10, 40), (35, 65), (80, 100)], (positions[:, 0] * 100).astype(int)
    pieces = [Piece(start, stop, (0, 100), [(0, whole)]) for start, stop in ((0, 37), (37, 100))]
    found = window_signatures(method, poolings, pieces, windows)
    for (start, stop), (signatures, count) in zip(windows, found, strict=True):
        inside = (t >= start) & (t < stop)
        places = np.c_[(t[inside] - start + 0.5) / (stop - start), positions[inside, 1:]]
        ((expected,),) = encode([channel], poolings, [(0, (places.astype("f4"), vectors[inside]))])
        np.testing.assert_allclose(signatures[0], expected, atol=2e-3)
        assert count == inside.sum()


@pytest.mark.parametrize(
    "parts", [[], ["method=bow", "vocabulary.sizes=[20]", "scales=single"], ["dataset.gaps=ignore"]]
)
def test_a_run_is_scored_drawn_and_compared(events, tmp_path, capsys, parts):
    record = run(tmp_path / "run", *using(events), *parts)
    assert min(record[key] for key in ("frame_accuracy", "edit_score", "f1_at_50")) > 0.75
    assert ("nothing" in record["dataset"]["classes"]) != ("dataset.gaps=ignore" in parts)
    assert "Truth above prediction" in (tmp_path / "run/report.html").read_text()
    for command in ("tables", "compare"):
        capsys.readouterr()
        assert stbench_main(command, tmp_path) == 0
        assert f"{100 * record['frame_accuracy']:.1f} (" in capsys.readouterr().out
    assert stbench.load_results(tmp_path)["f1_at_25"].tolist() == [record["f1_at_25"]]
    record["timelines"][0]["predicted"].pop()
    (tmp_path / "run/results.json").write_text(json.dumps(record))
    assert stbench_main("tables", tmp_path) == 1


def test_a_repeat_tells_other_timelines_from_the_same(events, tmp_path):
    record = run(tmp_path / "run", *using(events))
    again = run(tmp_path / "run", *using(events))
    assert differences(record, again)[-1] == "The predictions are the same."
    bouts = again["timelines"][0]["predicted"]
    bouts[0][2] = bouts[1][2]
    assert differences(record, again)[-1] == "The predictions differ."
    (tmp_path / "run/results.json").write_text(stored := json.dumps(again))
    assert stbench_main("run", *using(events), "-o", tmp_path / "run") != 0
    assert (tmp_path / "run/results.json").read_text() == stored


def test_shuffled_labels_fall_to_chance(events):
    experiment, rng = experiment_of(*using(events), "dataset.gaps=ignore"), np.random.default_rng(0)

    def shuffled(clip):
        halves = [(a + n, a + n + 1, label) for a, _, label in clip.events for n in (0, 1)]
        labels = rng.permutation([label for *_, label in halves]).tolist()
        return replace(
            clip,
            events=tuple(
                Event(a, b, label) for (a, b, _), label in zip(halves, labels, strict=True)
            ),
        )

    dataset = replace(experiment.dataset, clips=tuple(map(shuffled, experiment.dataset.clips)))
    assert run_experiment(replace(experiment, dataset=dataset), {})["frame_accuracy"] < 0.55


def test_nothing_that_is_learned_depends_on_a_test_recording(events, tmp_path):
    def learned():
        model = train_method(experiment_of(*using(tmp_path / "own/events.csv")), 0)
        return (
            model.timing,
            model.sharpness,
            model.changes.tobytes(),
            model.fitted["weights"].tobytes(),
        )

    shutil.copytree(events.parent, tmp_path / "own")
    before = learned()
    write_video(tmp_path / "own/p0.avi", recording(SCRIPT, 5))
    header, *rows = events.read_text().splitlines()
    (tmp_path / "own/events.csv").write_text(
        "\n".join([header, "p0.avi,down,0.5,11.0,p0", *rows[6:]])
    )
    assert learned() == before


def test_a_recording_in_pieces_gives_the_timeline_of_the_whole(model, video, monkeypatch):
    whole = model.timeline(video, n_jobs=1)
    assert whole.label.tolist() == LABELS
    np.testing.assert_allclose(whole.end, range(2, 13, 2), atol=0.35)
    monkeypatch.setattr(segments, "SEGMENT_FRAMES", 33)
    for n_jobs in (1, 2):
        pieces = model.timeline(video, n_jobs=n_jobs)
        assert pieces.label.tolist() == LABELS
        np.testing.assert_allclose(pieces.end, whole.end, atol=0.17)  # a step


def test_an_interrupted_timeline_resumes_and_other_steps_extract_nothing(
    model, tmp_path, monkeypatch
):
    write_video(path := tmp_path / "new.avi", recording(SCRIPT, 11))
    monkeypatch.setenv("STBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(segments, "SEGMENT_FRAMES", 30)
    done, extract = [], extraction.carry_out
    monkeypatch.setattr(extraction, "carry_out", lambda *plans: done.append(extract(*plans)))
    bouts = model.each_bout(path, n_jobs=1)
    assert next(bouts).label == "down" and len(done) < 5
    bouts.close()
    assert model.timeline(path, n_jobs=1).label.tolist() == LABELS
    assert len(list(model.each_window(path, 10, 1, n_jobs=1))) == 141
    assert len(done) == 5


def test_unsure_bouts_become_unknown_and_are_not_learned_from(model, video, tmp_path, capsys):
    model.save(tmp_path / "m")
    cut = model.timeline(video, n_jobs=1).probability.median()
    assert stbench_main("timeline", tmp_path / "m", video, "--min-probability", cut) == 0
    (tmp_path / "out.csv").write_text(capsys.readouterr().out)
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    sure = [
        (float(r["start"]), float(r["end"]), r["label"]) for r in rows if r["label"] != "unknown"
    ]
    assert len(sure) == 3
    assert list(stbench.load_dataset(*using(tmp_path / "out.csv")).clips[0].events) == sure


def test_a_model_of_trimmed_clips_gives_a_timeline(movers, video):
    found = stbench.train(*on(movers), "method=best").timeline(video, n_jobs=1)
    assert found.label.tolist() == LABELS
    np.testing.assert_allclose(found.end, range(2, 13, 2), atol=0.7)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("a,1.0,5.0\nb,4.0,6.0", "line 2 and line 3: a and b overlap at 4 s"),
        ("a,1.0,9.0\na,2.0,3.0\nb,4.0,6.0", "line 2 and line 4"),
        ("a,1.0,2.0\nb,11.0,13.5", "line 3: it ends at 13.5 s, past the end"),
        ("a,0.0,12.0", "two labels"),
    ],
)
def test_impossible_events_are_named_with_their_lines(video, tmp_path, rows, words):
    (tmp_path / "e.csv").write_text(
        "label,start,end,path\n" + "".join(f"{r},{video}\n" for r in rows.split())
    )
    with pytest.raises(stbench.StbenchError, match=words):
        stbench.load_dataset(*using(tmp_path / "e.csv"))


def test_labels_are_picked_joined_and_filled_in(video, tmp_path):
    rows = ["a,25,100", "a,75,150", "b,50,200", "c,250,250", "c,275,301"]
    (tmp_path / "e.csv").write_text(
        "label,start frame,end frame,path\n" + "".join(f"{r},{video}\n" for r in rows)
    )
    dataset = experiment_of(*using(tmp_path / "e.csv"), "dataset.labels=[a,c]").dataset
    assert dataset.clips[0].events == (
        (0, 1, "nothing"),
        (1, 6, "a"),
        (6, 11, "nothing"),
        (11, 12, "c"),
    )
    assert "1 point event" in " ".join(dataset.notes)


def test_generated_recordings_need_no_download(tmp_path):
    record = run(
        tmp_path, "dataset=synthetic_recordings", "dataset.subjects=3", "dataset.seconds=20"
    )
    assert record["synthetic"] and record["frame_accuracy"] > 0.8


def test_walking_and_running_are_found_in_kth(real_data, tmp_path):
    manifest = real_data / "annotations/kth_events.csv"
    record = run(tmp_path, *using(manifest)[:2], "dataset.labels=[walking,running]")
    assert record["dataset"]["n_folds"] == 8
    assert min(record["frame_accuracy"], record["f1_at_50"]) >= 0.9
