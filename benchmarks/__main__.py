"""Print the figures of docs/performance.md. Run it on an idle machine.

By default each figure comes from a small sample, which shows a regression but not the documented value.
"""

import argparse
import json
import math
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measurement import BenchmarkOptions
from sections import SECTIONS, run_section


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--full", action="store_true", help="use the documented sizes, which takes hours")
    parser.add_argument("--data", type=Path, metavar="DIRECTORY", help="where to look for the external data files")
    parser.add_argument("--operon", metavar="PYTHON", help="an interpreter that has pyoperon")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the figures to this JSON file")
    parser.add_argument("--compare", type=Path, metavar="FILE", help="show each figure's ratio to a saved one")
    arguments = parser.parse_args()
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"--data {arguments.data} is not a directory")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    options = BenchmarkOptions(arguments.full, arguments.data, arguments.operon)
    saved_figures = json.loads(arguments.compare.read_text()) if arguments.compare else {}
    figures = {}
    start = time.monotonic()
    for name in arguments.sections or SECTIONS:
        print(f"\n# {name}", flush=True)
        # A new process for each section, so that its peak memory does not include an earlier section's.
        with ProcessPoolExecutor(max_workers=1) as executor:
            figures[name] = executor.submit(run_section, name, options, saved_figures.get(name, {})).result()
        if arguments.save:
            arguments.save.write_text(json.dumps(figures, indent=2) + "\n")
    print(f"\nfinished in {math.ceil((time.monotonic() - start) / 60)} min")


if __name__ == "__main__":
    main()
