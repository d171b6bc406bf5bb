"""Complete datasets of tiny generated clips, with the official archives' names and quirks."""

import subprocess
import sys
from itertools import product
from shutil import which

import cv2
import numpy as np
import pytest

from stbench.video import write_video

KTH_ACTIONS = ["boxing", "handclapping", "handwaving", "jogging", "running", "walking"]
UCF_FOLDERS = {
    "Diving-Side": 14,
    "Golf-Swing-Back": 5,
    "Golf-Swing-Front": 8,
    "Golf-Swing-Side": 5,
    "Kicking-Front": 10,
    "Kicking-Side": 10,
    "Lifting": 6,
    "Riding-Horse": 12,
    "Run-Side": 13,
    "SkateBoarding-Front": 12,
    "Swing-Bench": 20,
    "Swing-SideAngle": 13,
    "Walk-Front": 22,
}


def tiny_frames(kind=0, seed=0, count=12, size=(24, 32)):
    """A bright square that circles at a rate set by `kind`, over a texture set by `seed`."""
    random = np.random.default_rng([kind, seed])
    frames = np.repeat(random.integers(20, 50, (1, *size), np.uint8), count, 0)
    for t, frame in enumerate(frames):
        angle = (0.4 + 0.15 * kind) * t + seed
        y, x = (np.array(size) * (0.4 + 0.2 * np.array([np.sin(angle), np.cos(angle)]))).astype(int)
        frame[y : y + size[0] // 5, x : x + size[0] // 5] = 230
    return frames


def tiny_clip(path, *arguments, **options):
    write_video(path, tiny_frames(*arguments, **options))
    return path


def write_frames(folder, frames, name="{}.png", numbers=None):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in zip(numbers or range(1, len(frames) + 1), frames, strict=True):
        path = folder / name.format(number)
        path.write_bytes(cv2.imencode(path.suffix, frame)[1])
    return folder


def ffmpeg(*arguments):
    if not which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


def cut_short(path, share=0.6):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])


def touch(root, names):
    """Empty files, for tests that only list clips."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def with_little_room(size, code):
    """The last line of the error when Python runs `code` and no file may grow past `size` bytes."""
    pytest.importorskip("resource")
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    words = [sys.executable, "-B", "-c", f"{limit}\n{code}"]
    return subprocess.run(words, capture_output=True, text=True).stderr.strip().split("\n")[-1]


def kth(root):
    """One video was never released, one is damaged, and five have three sequences."""
    lines = ["", "A header", "Training:   person11, 12, 13", "Test:       person22, 02 ", ""]
    for n, (person, kind, scenario) in enumerate(product(range(1, 26), range(6), range(1, 5))):
        name = f"person{person:02}_{KTH_ACTIONS[kind]}_d{scenario}"
        if name == "person13_handclapping_d3":
            lines.append(f"{name}\t*missing*")
            continue
        tiny_clip(root / KTH_ACTIONS[kind] / f"{name}_uncomp.avi", kind, n, count=24)
        ranges = ["1-6", "7-12", "13-18", "19-24"]
        if n in range(100, 105):
            ranges.pop()
        elif n in (200, 201):
            ranges.reverse()
        elif n in range(400, 407):
            ranges[1] = "5-14"
        lines += [f"{name}\t\tframes\t{', '.join(ranges)} "] + [""] * (n % 24 == 23)
    damaged = root / "boxing/person01_boxing_d4_uncomp.avi"
    data = damaged.read_bytes()
    damaged.write_bytes(data[: data.rindex(b"idx1")].rsplit(b"00dc", 3)[0])
    (root / "00sequences.txt").write_bytes("\r\n".join(lines).encode())
    return root


def ucf_sports(root):
    """Clips are frames with gaps in their numbers, an AVI, or frames beside a one-frame AVI."""
    for kind, (name, count) in enumerate(UCF_FOLDERS.items()):
        for number in range(1, count + 1):
            folder = root / "ucf_sports_actions/ucf action" / name / f"{number:03}"
            frames = tiny_frames(kind, number, size=(48, 64 + 8 * (number % 2)))
            has_frames = name != "Golf-Swing-Back"
            if has_frames:
                write_frames(folder, frames, "7608-9_70(2){}.jpg", range(90, 114, 2))
            if not (name == "Diving-Side" and number >= 8):
                write_video(folder / "7608-9_70(2)151.avi", frames[: 1 if has_frames else 12], 10)
            write_frames(folder / "jpeg", frames[:1], "{}.jpg")
            (folder / "gt").mkdir()
            (folder / "gt/1.tif.txt").write_text("1\t2\t3\t4\n")
    return root


def hollywood(root):
    """Files give one or two samples, and samples have one or two labels."""
    classes = "AnswerPhone GetOutCar HandShake HugPerson Kiss SitDown SitUp StandUp"
    tags = [f"<{name}>" for name in classes.split()]
    (root / "hollywood/annotations").mkdir(parents=True)
    for side, samples, labels, films in (("train", 219, 231, 12), ("test", 211, 217, 20)):
        lines = []
        for n in range(samples):
            shot = n - (n % 10 == 9)
            file = f"It's A {side} Film {shot // 10 % films} (II), The - {shot:05}.avi"
            if shot == n:
                tiny_clip(root / "hollywood/videoclips" / file, n % 8, n + films, count=20)
            frames = "(1-12)" if shot == n else "(9-20)"
            more = f" {tags[(n + 1) % 8]}" if n < labels - samples else ""
            lines.append(f'"{file}"{" " * (n % 3)}{frames} {tags[n % 8]}{more}\n')
        (root / f"hollywood/annotations/{side}_clean.txt").write_text("".join(lines))
    (root / "hollywood/annotations/train_auto.txt").write_text('"absent.avi" (1-9) <Kiss>\n')
    return root


def weizmann(root):
    """The official 93 clips."""
    people = "daria denis eli ido ira lena lyova moshe shahar"
    actions = "bend jack jump pjump run side skip walk wave1 wave2"
    for (n, person), (kind, action) in product(*(enumerate(s.split()) for s in (people, actions))):
        twice = person == "lena" and action in ("run", "skip", "walk")
        for take in ["1", "2"] if twice else [""]:
            tiny_clip(root / action / f"{person}_{action}{take}.avi", kind, n + 9 * int(take or 0))
    return root


def class_folders(root, classes=("jump", "wave"), clips=5):
    for (kind, name), n in product(enumerate(classes), range(clips)):
        tiny_clip(root / name / f"{n}.avi", 3 * kind, n)
    return root
