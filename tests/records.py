"""Result records built by hand, with figures worked out apart from the package."""

import json

import numpy as np

from stbench.evaluation.record import FORMAT_VERSION

HOSTILE = [
    "<script>alert(1)</script>",
    "=SUM(A1)",
    r"\input{nothing} 50% & $x^2_#~",
    "[a|b](c) *d* `e`",
    "café Łódź Ħ 走る 🏃",
    "two\r\nlines",
]


def make_record(
    wrong=(),
    *,
    dataset="weizmann",
    title=None,
    classes=("bend", "jump", "run", "walk"),
    groups=9,
    sizes=(1000,),
    multilabel=False,
    seed=0,
    parts=None,
    prefix="",
    config=None,
    **fields,
):
    """A clip for each group and class. Those numbered in `wrong` are taken for the next class.

    `wrong` may be a dict from size to such numbers.
    """
    count = groups * len(classes)
    labels = np.arange(count) % len(classes)
    results = []
    for size in sizes:
        predicted = labels.copy()
        missed = list(wrong[size] if isinstance(wrong, dict) else wrong)
        predicted[missed] = (predicted[missed] + 1) % len(classes)
        scores = np.eye(len(classes))[predicted]
        precision = None
        if multilabel:
            from sklearn.metrics import average_precision_score

            precision = average_precision_score(np.eye(len(classes))[labels], scores)
        results.append(
            {
                "size": size,
                "words": {"local": [size]},
                "accuracy": 1 - len(missed) / count,
                "mean_class_accuracy": 1 - len(missed) / count,
                "mean_average_precision": precision,
                "parameters": [{"C": 1.0}],
                "predicted": predicted.tolist(),
                "top_scores": np.linspace(-1, 1, count).tolist(),
                "margins": np.linspace(0, 1, count).tolist(),
                "scores": scores.tolist() if multilabel else None,
            }
        )
    accuracy = float(np.mean([result["accuracy"] for result in results]))
    counts = {"clips": groups, "frames": 50 * groups, "frames_kept": 50 * groups}
    return {
        "format_version": FORMAT_VERSION,
        "accuracy": accuracy,
        "mean_class_accuracy": accuracy,
        "mean_average_precision": results[0]["mean_average_precision"],
        "headline": "mean_average_precision" if multilabel else "mean_class_accuracy",
        "n_test": count,
        "partial": False,
        "synthetic": False,
        "leaking": False,
        "sources": {},
        "working_folder": "",
        "outside_code": {},
        "dataset": {
            "name": dataset,
            "title": title or dataset,
            "protocol": "leave one person out",
            "classes": list(classes),
            "n_clips": count,
            "n_folds": groups,
            "fingerprint": "0123456789abcdef",
            "notes": [],
        },
        "parts": {
            "method": "bow",
            "detector": "asym",
            "descriptor": "sift3d",
            "encoding": "bow",
            "classifier": "rbf",
            "scales": "paper",
            "vocabulary": "paper",
            "guidance": "none",
            "flow": None,
        }
        | (parts or {}),
        "departures": [],
        "tested": {
            "clips": [f"{prefix}{classes[label]}/{i}.avi" for i, label in enumerate(labels)],
            "groups": [f"person{i // len(classes)}" for i in range(count)],
            "folds": [i // len(classes) for i in range(count)],
            "labels": labels[:, None].tolist(),
        },
        "sizes": results,
        "frames": 50 * count,
        "frames_kept": 50 * count,
        "points_per_frame": 8.0,
        "class_counts": {name: counts | {"points": 400 * groups} for name in classes},
        "flagged": {"without_points": [], "decoded_in_part": [], "without_kept_frame": []},
        "seconds": {"features": 1.0},
        "compute_seconds": {"decode": 1.0, "detect": 5.0, "describe": 4.0, "classify": 2.0},
        "config": {"seed": seed} | (config or {}),
        "command": f"stbench run dataset={dataset}",
        "versions": {"stbench": "0.1.0"},
    } | fields


def store(folder, records):
    for number, record in enumerate(records):
        path = folder / f"{number:02}" / "results.json"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(record))
    return folder
