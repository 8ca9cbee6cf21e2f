"""Time and peak memory of read_csv on tables of ten columns: python benchmarks/read_csv.py

Each size is read in a fresh process, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import random
import tempfile
from pathlib import Path

from measuring import peak_gigabytes, timed

from minilee import read_csv


def write_table(path: Path, n_rows: int) -> None:
    """Four label columns, one of them distinct in every row, and six number columns."""
    rng = random.Random(0)
    draw = rng.randrange
    with path.open("w", encoding="utf-8") as file:
        file.write("id,zip,agent,city,rooms,year,price,area,lat,score\n")
        for row in range(n_rows):
            area = "NA" if row % 50 == 0 else f"{rng.uniform(20, 300):.1f}"
            file.write(
                f'order-{row},{draw(100_000):05d},agent {draw(5_000)},"Köln, {draw(300)}",'
                f"{draw(1, 9)},{draw(1900, 2025)},{draw(10**7)},{area},"
                f"{rng.uniform(-90, 90):.6f},{rng.gauss(0, 1)!r}\n"
            )


def measure(path: Path) -> tuple[float, float]:
    """Seconds to read the file, and the peak megabytes of the whole process."""
    return timed(read_csv, path)[0], 1000 * peak_gigabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the larger table")
    rows = parser.parse_args().rows
    times = []
    print(f"{'rows':>10} {'file MB':>8} {'seconds':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for n_rows in (rows // 4, rows):
            write_table(path, n_rows)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak = pool.apply(measure, (path,))
            times.append(seconds)
            print(f"{n_rows:>10,} {path.stat().st_size / 1e6:>8.0f} {seconds:>8.2f} {peak:>8.0f}")
    print(f"4 times the rows took {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main()
