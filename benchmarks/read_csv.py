"""read_csv beside pandas: python benchmarks/read_csv.py

Each reading has a fresh process, so that its peak memory is its own. The readers take turns, and
the least CPU time counts. Needs Linux or macOS.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import print_header, print_row

READ = """
import sys
from measuring import cpu_timed, peak_gigabytes
from {library} import read_csv
read_csv(sys.argv[1])  # a few rows, so that every import is done
print(cpu_timed(read_csv, sys.argv[2])[0], 1000 * peak_gigabytes())
"""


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


def measure(library: str, *files: Path) -> tuple[float, float]:
    """CPU seconds to read the last file, and the peak megabytes of the whole process."""
    command = [sys.executable, "-c", READ.format(library=library), *files]
    seconds, peak = subprocess.check_output(command, cwd=Path(__file__).parent).split()
    return float(seconds), float(peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    readers = ("minilee", "pandas")
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_table(small, 10)
        write_table(large, flags.rows)
        print(f"{flags.rows:,} rows, {large.stat().st_size / 1e6:.0f} MB")
        rounds = [
            {name: measure(name, small, large) for name in readers} for _ in range(flags.repeats)
        ]
    best = {name: min(each[name] for each in rounds) for name in readers}
    print_header("Reader", "CPU seconds", "Over minilee's", "Peak MB")
    for name, (seconds, peak) in best.items():
        print_row(name, f"{seconds:.2f}", f"{seconds / best['minilee'][0]:.2f}", f"{peak:.0f}")


if __name__ == "__main__":
    main()
