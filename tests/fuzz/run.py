"""Runs libFuzzer on vkscope's parsers, under AddressSanitizer and UndefinedBehaviorSanitizer.

Inputs that reach new code are kept for the next run, and those that fail are listed. Exits with 1 if any failed."""

from __future__ import annotations

import argparse
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LONGEST_INPUT = {"trace": 8192, "model": 32768, "spirv": 24576, "framing": 2048, "layout": 1024}
BOUNDS = ["-rss_limit_mb=3072", "-malloc_limit_mb=2048", "-timeout=25"]
# The scenes of these tests are small, and have most of Vulkan between them.
SCENE_TESTS = "^(data_flow|replay|synchronisation)_test$"
SHADER_FOLDERS = ("examples/compute/shaders", "examples/demo/shaders", "tests/backend/planted/shaders")


def make_seeds(build: Path, fuzz: Path) -> None:
    traces, seeds = fuzz / "traces", fuzz / "seeds"
    if not traces.exists():
        print("Capturing the tests' scenes as seeds.", file=sys.stderr)
        partial = fuzz / "traces.partial"
        partial.mkdir(exist_ok=True)
        tests = ["ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error", "-R", SCENE_TESTS]
        subprocess.run(tests, env={**os.environ, "VKSCOPE_KEEP_TRACES": str(partial)}, stdout=sys.stderr, check=True)
        partial.rename(traces)
    subprocess.run([fuzz / "bin/vkscope-fuzz-seeds", seeds, *sorted(traces.glob("*.vkscope"))], check=True)

    # With NonSemantic debug information, and again with their calls inlined.
    (seeds / "spirv").mkdir(exist_ok=True)
    for source in (file for folder in SHADER_FOLDERS for file in (ROOT / folder).iterdir() if file.suffix != ".glsl"):
        module = seeds / "spirv" / source.name
        if not module.exists():
            options = ["--quiet", "-gV", "--target-env", "vulkan1.2", "-o", module, source.name]
            subprocess.run(["glslang", *options], cwd=source.parent, check=True)
            subprocess.run(["spirv-opt", "-O", module, "-o", f"{module}.inlined"], check=True)

    for target in ("framing", "layout"):
        (seeds / target).mkdir(exist_ok=True)
        for number, text in enumerate((HERE / f"{target}.seeds").read_text().split("\n\n")):
            (seeds / target / str(number)).write_text(text)
            if target == "framing":
                (seeds / target / f"{number}.framed").write_text(f"Content-Length: {len(text)}\r\n\r\n{text}" * 2)


def environment_of(fuzz: Path, target: str) -> dict[str, str]:
    # The environment has no llvm-symbolizer, and the sanitizers know the other program by its name.
    symbolizer = fuzz / "addr2line"
    symbolizer.unlink(missing_ok=True)
    symbolizer.symlink_to(shutil.which(f"{os.uname().machine}-conda-linux-gnu-addr2line") or "")
    common = f"allow_addr2line=1:external_symbolizer_path='{symbolizer}':print_stacktrace=1"
    return {**os.environ, "VKSCOPE_FUZZ_TARGET": target, "ASAN_OPTIONS": common, "UBSAN_OPTIONS": common}


def seconds_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run_for(seconds: float, command: list[str | Path], environment: dict[str, str], log: Path) -> int:
    """libFuzzer's own limit is on the clock, which says little on a busy machine. This one is on CPU time."""
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as fuzzer:
        while True:
            try:
                return fuzzer.wait(1)
            except subprocess.TimeoutExpired:
                ticks = Path(f"/proc/{fuzzer.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
                if sum(map(int, ticks)) >= seconds * os.sysconf("SC_CLK_TCK"):
                    fuzzer.send_signal(signal.SIGUSR1)


def fuzz_target(fuzz: Path, target: str, minutes: float, most_faults: int) -> bool:
    corpus, found = fuzz / "corpus" / target, fuzz / "found" / target
    for folder in (corpus, found):
        folder.mkdir(parents=True, exist_ok=True)
    words, findings, log = HERE / f"{target}.dict", HERE / "findings" / target, fuzz / f"{target}.log"
    command: list[str | Path] = [fuzz / "bin/vkscope-fuzzer", *BOUNDS, f"-max_len={LONGEST_INPUT[target]}"]
    command += ["-print_final_stats=1", "-print_funcs=0", "-len_control=0", f"-artifact_prefix={found}/"]
    command += [f"-dict={words}"] if words.exists() else []
    command += [corpus, fuzz / "seeds" / target, *([findings] if findings.exists() else [])]

    began, runs, edges, faults = seconds_of_children(), 0, 0, 0
    while (left := minutes * 60 - (seconds_of_children() - began)) > 0 and faults < most_faults:
        status = run_for(left, command, environment_of(fuzz, target), log)
        output = log.read_text(errors="replace")
        runs += sum(map(int, re.findall(r"stat::number_of_executed_units: (\d+)", output)))
        edges = max([edges, *map(int, re.findall(r" cov: (\d+)", output))])
        if status == 0:
            break
        faults += 1
        written = re.search(r"Test unit written to (.*)", output)
        report = Path(f"{written[1]}.log") if written else found / "last.log"
        log.replace(report)
        print(f"{target}: FAILED, see {report}", flush=True)
    spent = (seconds_of_children() - began) / 60
    print(f"{target}: {runs:,} runs in {spent:.1f} CPU minutes, {edges:,} edges, {faults} failed", flush=True)
    return faults == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(LONGEST_INPUT)} (default: all)")
    parser.add_argument("--minutes", type=float, default=10, metavar="N", help="of CPU time for each (default: 10)")
    parser.add_argument("--faults", type=int, default=5, metavar="N", help="leave a target after so many (default: 5)")
    arguments = parser.parse_intermixed_args()
    for target in arguments.targets:
        if target not in LONGEST_INPUT:
            parser.error(f'there is no target "{target}"; choose from {", ".join(LONGEST_INPUT)}')
    if not arguments.minutes > 0 or arguments.faults < 1:
        parser.error("--minutes and --faults must be above zero")
    if arguments.check:
        return 0
    fuzz = arguments.build / "fuzz"
    make_seeds(arguments.build, fuzz)
    clean = [
        fuzz_target(fuzz, each, arguments.minutes, arguments.faults) for each in arguments.targets or LONGEST_INPUT
    ]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
