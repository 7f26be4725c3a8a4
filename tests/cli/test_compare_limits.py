"""compare counts a program's communication, and fails when it has grown."""

import json

import pytest


@pytest.fixture
def compare(foresim):
    def write(name, sends=10, size=1000, reductions=0, complete=True):
        lines = [{"trace": {"ranks": 2, "complete": complete}}]
        lines += [{"rank": 0, "function": "MPI_Send", "peer": 1, "bytes": size}] * sends
        lines += [{"rank": 1, "function": "MPI_Recv", "peer": 0, "bytes": size}] * sends
        lines += [{"rank": rank, "function": "MPI_Allreduce", "bytes": 8} for rank in [0, 1]] * reductions
        (foresim.folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return name

    def run(*limits, status=0, **changes):
        words = [word for limit in limits for word in ["--fail-above", limit]]
        done = foresim.run(
            "compare", "--json", write("a.jsonl"), write("b.jsonl", **changes), *words, status=status
        )
        return json.loads(done.stdout) if status < 2 else done.stderr

    return run


def test_it_gives_messages_collectives_and_their_bytes(compare):
    [found] = compare(sends=12, reductions=3)["comparisons"]
    assert found["messages"] == {"reference": 10, "other": 12, "error": 0.2}
    assert found["message_bytes"] == {"reference": 10_000, "other": 12_000, "error": 0.2}
    assert found["collectives"] == {"reference": 0, "other": 6, "error": None}
    assert found["collective_bytes"]["other"] == 48


@pytest.mark.parametrize(
    "limits, changes, exceeded",
    [
        (["10%"], {"sends": 11}, []),
        (["0"], {"sends": 5}, []),
        (["0.1"], {"sends": 12}, ["messages", "message_bytes"]),
        (["messages=0"], {"size": 2000}, []),
        (["message_bytes=150%", "1%"], {"size": 2000}, []),
        (["50%"], {"reductions": 1}, ["collectives", "collective_bytes"]),
    ],
)
def test_it_fails_above_a_limit(compare, limits, changes, exceeded):
    found = compare(*limits, status=1 if exceeded else 0, **changes)
    said = [each["text"] for each in found["comparisons"][0]["diagnostics"] if each["name"] == "above_limit"]
    assert [text.split(":")[0] for text in said] == exceeded and found["passed"] == (not exceeded)


def test_a_run_that_ended_early_keeps_to_no_limit(compare):
    assert not compare("5%", status=1, sends=1, complete=False)["passed"]


def test_wrong_limits_are_refused(compare):
    assert 'did you mean "messages"' in compare("mesages=1%", status=2)
    for limit in ["5", "-1%", "nan", "messages=", "some"]:
        assert "such as 5%" in compare(limit, status=2)
