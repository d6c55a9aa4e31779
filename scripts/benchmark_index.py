"""Time `annotator index`, beside the time that Python's `bz2` takes just to decompress the same files.

Usage: python scripts/benchmark_index.py DUMP_OR_FOLDER... [--out INDEX] [--memory SIZE]
"""

import argparse
import bz2
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def time_decompression(sources: list[Path]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    for path in (
        path for source in sources for path in [source, *source.rglob("*")] if path.suffix == ".bz2"
    ):
        with bz2.open(path) as stream:
            while stream.read(1 << 20):
                pass
    return time.perf_counter() - wall, time.process_time() - cpu


def time_build(arguments: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the most GB resident, which includes pages of mapped files."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "annotator", "index", *arguments], check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", metavar="DUMP_OR_FOLDER")
    parser.add_argument("--out", type=Path, metavar="INDEX", help="keep the index here")
    parser.add_argument("--memory", metavar="SIZE")
    parser.add_argument("--no-baseline", action="store_true", help="do not time bz2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [*map(str, options.sources), "--out", str(options.out or Path(scratch, "index"))]
        wall, cpu, peak = time_build(arguments + (["--memory", options.memory] if options.memory else []))
    print(f"index: {wall:.1f} s wall, {cpu:.1f} s CPU, {peak:.2f} GB peak")
    if not options.no_baseline:
        base_wall, base_cpu = time_decompression(options.sources)
        print(f"bz2:   {base_wall:.1f} s wall, {base_cpu:.1f} s CPU")
        print(f"ratio: {wall / base_wall:.2f} wall, {cpu / base_cpu:.2f} CPU")


if __name__ == "__main__":
    main()
