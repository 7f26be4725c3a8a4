"""GOAL schedules as posts and waits. On the tests' star, 1 MB takes 11 ms."""

import pytest

PING_PONG = """num_ranks 2
rank 0 {
l1: calc 2000000 // 2 ms
l2: send 1000000b to 1 tag 5 cpu 0 nic 0
l2 requires l1
recv 1000000b from -1 tag -1
}
/* the other
   side */ rank 1 {
late: send 1000000b to 0
early: recv 1000000b from 0 tag 5
late requires early
}
"""


def schedule(*blocks):
    ranks = "".join(f"rank {rank} {{\n{block}\n}}\n" for rank, block in enumerate(blocks))
    return f"num_ranks {len(blocks)}\n" + ranks.replace("; ", "\n")


def test_requirements_order_the_tasks_wherever_they_stand(foresim, write, runtime_ms):
    assert runtime_ms(write("s.goal", PING_PONG)) == 2 + 11 + 11
    assert foresim.json("info", "s.goal")["warnings"] == []


def test_a_wildcard_leaves_the_messages_of_schedgens_collectives(write, runtime_ms):
    receiver = "señal: recv 1000000b from -1 tag -1; b: recv 0b from 1 tag 1000003; b requires señal"
    text = schedule(receiver, "send 0b to 0 tag 1000003", "send 1000000b to 0 tag 4")
    assert runtime_ms(write("s.goal", text)) == 11


def test_a_file_as_people_save_it(write, calls_of, as_people_save):
    assert calls_of(write("saved.goal", as_people_save(PING_PONG))) == calls_of(write("s.goal", PING_PONG))


@pytest.mark.parametrize("word, expected", [("requires", 11 + 20), ("irequires", 20)])
def test_irequires_waits_only_for_the_start(write, runtime_ms, word, expected):
    text = schedule("send 1000000b to 1", f"a: recv 1000000b from 0; b: calc 20000000; b {word} a")
    assert runtime_ms(write("s.goal", text)) == expected


def test_what_needs_one_message_does_not_wait_for_two(foresim, write, runtime_ms):
    middle = "a: recv 0b from 0; b: recv 0b from 2; both: calc 1000000; one: calc 5000000"
    middle += "; both requires a; both requires b; one requires a"
    text = schedule("send 0b to 1", middle, "c: calc 9000000; s: send 0b to 1; s requires c")
    assert runtime_ms(write("s.goal", text)) == 9 + 1 + 1
    assert foresim.json("info", "s.goal")["warnings"] == []


TWO_CHAINS = "a: recv 1b from 1 tag 1; b: send 1b to 1 tag 1; b requires a"
TWO_CHAINS += "; c: recv 1b from 1 tag 2; d: send 1b to 1 tag 2; d requires c"


def test_an_order_that_the_schedule_lacks_is_named(foresim, write):
    other = "send 1b to 0 tag 1; send 1b to 0 tag 2; recv 1b from 0 tag 1; recv 1b from 0 tag 2"
    (warning,) = foresim.json("info", write("s.goal", schedule(TWO_CHAINS, other)))["warnings"]
    assert "may start later" in warning and "once, at s.goal:7, rank 0's d" in warning


@pytest.mark.parametrize(
    "blocks, name",
    [
        (["a: calc 1; b: calc 1; a requires b; b requires a"], "s.goal:3, rank 0's a"),
        (["a: calc 1 cpu 0; b: calc 1 cpu 1"], "s.goal:4, rank 0's b"),
        (
            [TWO_CHAINS, "send 1b to 0 tag 2; x: recv 1b from 0 tag 2; y: send 1b to 0 tag 1; y requires x"],
            "s.goal:7, rank 0's d",
        ),
    ],
)
def test_what_is_no_posts_and_waits_is_refused_by_name(write, refusal, blocks, name):
    message = refusal(write("s.goal", schedule(*blocks)))
    assert name in message and "cannot be put as posts and waits" in message


@pytest.mark.parametrize("requirements_last", [False, True])
def test_a_long_chain_is_the_same_wherever_its_requirements_are(write, runtime_ms, requirements_last):
    def block(first, second):
        tasks = [f"l{n}: {second if n % 2 else first}" for n in range(10000)]
        needs = [""] + [f"l{n} requires l{n - 1}" for n in range(1, 10000)]
        return "\n".join(tasks + needs if requirements_last else map("\n".join, zip(tasks, needs)))

    text = schedule(block("send 0b to 1", "recv 0b from 1"), block("recv 0b from 0", "send 0b to 0"))
    assert runtime_ms(write("s.goal", text)) == 10000


@pytest.mark.parametrize(
    "line",
    ["a: send 8b to 2", "a: sned 8b to 1", "a: calc 1.5", "a requires b", "a: send 8b 1", "a: calc 1 x"],
)
def test_a_malformed_line_is_refused_with_its_number(write, refusal, line):
    assert "s.goal:3: " in refusal(write("s.goal", schedule(line, "")))


def test_loggopsims_tree_replays(foresim, shared_data, runtime_ms):
    tree = shared_data / "loggopsim-goal" / "binary_tree_32.goal"
    result = foresim.json("info", tree)
    assert (result["messages"], result["message_bytes"], result["warnings"]) == (31, 31, [])
    assert runtime_ms(tree) == pytest.approx(5, rel=1e-3)  # five hops deep
