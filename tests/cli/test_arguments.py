"""What all commands' arguments share."""

import pytest

GENERATE = ["generate", "pipeline", "-o", "run.fsim"]


@pytest.mark.parametrize("typed, ranks", [("010", 10), ("08", 8), ("+3", 3)])
def test_whole_numbers_are_decimal(foresim, typed, ranks):
    assert foresim.json(*GENERATE, "--ranks", typed)["ranks"] == ranks
    assert foresim.json("platforms", "ideal", f"--ranks={typed}")["nodes"] == ranks


@pytest.mark.parametrize(
    "option, typed, words",
    [
        ("--iterations", "0x10", "not a whole number"),
        ("--iterations", "1.000", "not a whole number"),
        ("--iterations", "", "not a whole number"),
        ("--iterations", "9" * 20, "too large"),
        ("--imbalance", "0,5", "decimals follow a point"),
        ("--imbalance", "nan", "not a number"),
    ],
)
def test_other_numbers_are_refused(foresim, option, typed, words):
    error = foresim.run(*GENERATE, "--ranks", 2, option, typed, status=2).stderr
    assert f'{option}: "{typed}"' in error and words in error


def test_a_job_gets_its_arguments_as_typed(foresim):
    words = ["[1,2]", "[]", "", "]", "a b", "--json", "--", "++", "info"]
    shown = foresim.run("record", "--", "printf", "<%s>", *words, status=2).stdout
    assert shown == "".join(f"<{word}>" for word in words)


def test_a_name_in_brackets_is_one_file(foresim):
    foresim.run("generate", "pipeline", "--ranks", 2, "-o", "[a,b]")
    assert len(foresim.json("report", "[a,b]")["runs"]) == 1
