"""The waits and the memory of a default fit, against those of the paper's recipe (`prior=False`).

    python benchmarks/waiting.py

Each measurement has a fresh process, and the two recipes take turns. Use a quiet machine.
"""

import os
import subprocess
import sys
import tempfile

import numpy as np
from measuring import print_header, print_row

START = """
import time, warnings
import numpy as np
from measuring import peak_gigabytes
from minilee import LEERegressor

warnings.simplefilter("ignore")

def table(n, sizes, numbers=0, seed=0):
    rng = np.random.default_rng(seed)
    X = {f"label {j}": rng.integers(0, k, n, np.int32) for j, k in enumerate(sizes)}
    y = rng.normal(size=n)
    for codes, k in zip(X.values(), sizes):
        y += rng.normal(size=k)[codes]
    for j in range(numbers):
        X[f"number {j}"] = rng.normal(size=n)
        y += X[f"number {j}"]
    return X, y

def seconds(X, y, **options):
    start, labels = time.perf_counter(), [name for name in X if "label" in name]
    model = LEERegressor(categorical=labels, verbose=False, random_state=0, prior=PRIOR, **options)
    model.fit(X, y)
    model.predict({name: column[:9] for name, column in X.items()})
    return time.perf_counter() - start
"""
FIRST = "print(seconds(*table(200, [20]), epochs=1))"
SMALL = """
seconds(*table(200, [20], 1))  # which loads the kernels
print(np.mean([seconds(*table(200, [20, 5], 1, seed)) for seed in range(6)]))
"""
LARGE = "seconds(*table(2_000_000, [3000, 1000, 14])); print(1000 * peak_gigabytes())"


def measure(prior, code, fresh_cache=False):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if fresh_cache else {})
        here = os.path.dirname(os.path.abspath(__file__))
        command = [sys.executable, "-c", f"PRIOR = {prior}" + START + code]
        return float(subprocess.check_output(command, env=environment, cwd=here))


def compare(name, code, repeats, **options):
    rounds = [[measure(prior, code, **options) for prior in (True, False)] for _ in range(repeats)]
    default, paper = np.median(rounds, axis=0)
    print_row(name, f"{default:.3g}", f"{paper:.3g}", f"{default / paper:.2f}")


if __name__ == "__main__":
    print_header("", "The default", "The paper's", "Ratio")
    compare("A fit of 200 rows, seconds", SMALL, 3)
    compare("A first fit, with compilation, seconds", FIRST, 2, fresh_cache=True)
    compare("A fit of 2,000,000 rows, peak MB", LARGE, 1)
