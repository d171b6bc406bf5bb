"""Times public functions in a process of its own, so for any release and any vector width.

It reads a JSON list of [function name, path of an array, argument] and prints one of CPU seconds.
"""

import json
import sys
import time
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import stbench


def detect(video: Any, name: str) -> float:
    stbench.detect(video[:8, :64, :64], name)
    seconds: list[float] = []
    while len(seconds) < (3 if sum(seconds) < 1.5 else 2):
        started = time.process_time()
        stbench.detect(video, name, budget=None)
        seconds.append(time.process_time() - started)
    return min(seconds)


def kmeans(vectors: Any, words: int) -> float:
    stbench.KMeans(2, n_init=1).fit(vectors[:99])
    started = time.process_time()
    stbench.KMeans(words, n_init=2, random_state=0).fit(vectors)
    return time.process_time() - started


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        jobs = json.load(sys.stdin)
        print(json.dumps([globals()[name](np.load(path), arg) for name, path, arg in jobs]))
