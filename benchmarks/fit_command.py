"""What the README's `minilee fit` costs, against one fit of the same table in Python.

    python benchmarks/fit_command.py

The command fits twice, to test and to save, and then finds effects and interactions and writes its
report. Run it on a quiet machine.
"""

import contextlib
import io
import tempfile
import time

from measuring import print_header, print_row

from minilee import LEERegressor, datasets
from minilee.commands.cli import main as run_command

COMMAND = "fit example:hotel_rates --target avg_price_per_room --dates arrival_date"


def timed(work):
    """The seconds waited, and the seconds of CPU."""
    start = time.perf_counter()
    cpu_start = time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - cpu_start


def whole_command():
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        assert run_command([*COMMAND.split(), "--out", folder]) == 0


def main():
    X, y = datasets.hotel_rates()
    options = {"dates": ["arrival_date"], "verbose": False, "random_state": 0}
    LEERegressor(epochs=1, **options).fit(X, y).predict(X)  # compiles the kernels
    model = LEERegressor(**options)

    def pairs():
        for a, b in list(model.interactions(X))[:3]:
            model.joint_effects(X, a, b)

    times = {
        "LEERegressor.fit": timed(lambda: model.fit(X, y)),
        "Its interactions, and three joint effects": timed(pairs),
        "minilee fit": timed(whole_command),
    }
    print_header("On the hotel table", "Waiting", "CPU", "CPU against one fit")
    for name, (waited, cpu) in times.items():
        ratio = cpu / times["LEERegressor.fit"][1]
        print_row(name, f"{waited:.1f} s", f"{cpu:.1f} s", f"{ratio:.2f}")


if __name__ == "__main__":
    main()
