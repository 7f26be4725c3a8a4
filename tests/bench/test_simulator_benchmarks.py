"""The benchmarks run, at sizes too small to time."""

import subprocess
import sys


def output_of(root, foresim, script, options):
    command = [sys.executable, root / "bench" / script, "--foresim", foresim.program, *options.split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_growth_counts_the_halos_and_the_allreduces_messages(root, foresim):
    output = output_of(root, foresim, "growth.py", "--ranks 1024 --iterations 1")
    assert f"| 1,024 | {1024 * 32 * (4 + 10):,} |" in output and "10 iterations take" in output


def test_the_halo_for_loggopsim_takes_two_steps_of_a_millisecond(root, foresim):
    assert "predicts 2.1" in output_of(root, foresim, "beside_loggopsim.py", "--ranks 16 --runs 1")


def test_presets_has_a_row_for_a_preset_in_each_table(root, foresim):
    output = output_of(root, foresim, "preset_speed.py", "--presets ethernet-1g --ranks 16")
    assert output.count("| `ethernet-1g` |") == 2 and "pairs of 16 ranks" in output


def test_beside_exact_gives_each_platforms_difference(root, foresim):
    assert output_of(root, foresim, "beside_exact.py", "--only farm").count("% in") == 2
