"""Collectives, communicators and one-sided calls, on each ABI."""

import pytest


@pytest.fixture
def library(library_of_each_abi):
    return library_of_each_abi


def collectives(trace, rank):
    """Of each: its name, root, bytes, shares out and shares in."""
    found = []
    for call in trace.calls(rank):
        if call["kind"] != "collective":
            continue
        first, *shares = call["operations"]
        out, back = (
            [(share["peer"], share["bytes"]) for share in shares if share["action"] == action]
            for action in ("share_out", "share_in")
        )
        found.append((first["collective"], first.get("peer"), first["bytes"], out, back))
    return found


def twice(rows):
    return [row for row in rows for _ in ("blocking", "non-blocking")]


def test_every_collective_has_its_sizes(record):
    trace = record("collectives.c", "every_kind", ranks=3)
    blocks = [(0, 4), (2, 12)]  # one int, none and three
    assert collectives(trace, 2) == twice(
        [
            ("barrier", None, 0, [], []),
            ("bcast", 2, 20, [], []),
            ("gather", 2, 8, [], []),
            ("gatherv", 2, 0, [], blocks),
            ("scatter", 2, 12, [], []),
            ("scatterv", 2, 0, blocks, []),
            ("allgather", None, 16, [], []),
            ("allgatherv", None, 0, [], blocks),
            ("alltoall", None, 24, [], []),
            ("alltoallv", None, 0, blocks, [(0, 12), (1, 12), (2, 12)]),
            ("alltoallv", None, 0, [(0, 1), (1, 4), (2, 8)], [(0, 8), (1, 8), (2, 8)]),
            ("reduce", 2, 28, [], []),
            ("allreduce", None, 32, [], []),
            ("reduce_scatter", None, 0, blocks, []),
            ("reduce_scatter_block", None, 36, [], []),
            ("scan", None, 40, [], []),
            ("exscan", None, 44, [], []),
        ]
    )
    assert [row[2] for row in collectives(trace, 0)[4:12]] == twice([8, 4, 12, 4])
    assert [one.get("request") for one in trace.operations(0, "collective")][:4] == [None, 1, None, 2]
    trace.check_replays()


def test_in_place_takes_its_sizes_from_the_other_buffer(record):
    trace = record("collectives.c", "in_place", ranks=3)
    each = [(0, 8), (1, 8), (2, 8)]
    assert collectives(trace, 0) == [
        ("gather", 0, 8, [], []),
        ("allgather", None, 12, [], []),
        ("alltoallv", None, 0, each, each),
        ("allreduce", None, 5, [], []),
    ]
    flags = [one["flags"] for one in trace.operations(0, "collective")]
    assert flags == [["in_place"]] * 3 + [["in_place", "non_commutative"]]
    trace.check_replays()


def test_neighbourhoods_of_each_topology(record):
    trace = record("collectives.c", "neighbours", ranks=3)
    assert [row[3:] for row in collectives(trace, 0)] == twice(
        [
            ([(1, 4)], [(1, 4)]),  # the end of a line
            ([(1, 12)], [(1, 8)]),
            ([(1, 8)], [(2, 8)]),  # a one-way ring
            ([(1, 4)], [(2, 4)]),
            ([(1, 20), (2, 20)], [(1, 20), (2, 20)]),  # the middle of a star
        ]
    )
    trace.check_replays()


def messages_by_size(trace):
    sends = [(rank, send) for rank in range(3) for send in trace.operations(rank, "send")]
    return {send["bytes"]: (rank, send["peer"]) for rank, send in sends}


def test_every_way_to_make_a_communicator_gives_world_ranks_and_its_own_identity(record):
    trace = record("collectives.c", "communicators", ranks=3)
    reordered = {2: (2, 0), 3: (1, 2), 4: (2, 1), 5: (2, 1)}
    assert messages_by_size(trace) == {size: reordered.get(size, (0, 2)) for size in range(1, 11)}
    identities = [
        [one["communicator"] for one in trace.operations(rank, "collective") if one["collective"] == "bcast"]
        for rank in (1, 2)
    ]
    assert identities[0] == identities[1] and len({0, *identities[0]}) == 11
    plane, line = trace.summary["grids"]
    assert (plane["dimensions"], plane["periodic"]) == ([3, 1], [True, False])
    assert line == {"communicator": identities[0][7], "dimensions": [3], "periodic": [True]}
    trace.check_replays()


def test_an_intercommunicator_names_the_other_side(record):
    trace = record("collectives.c", "intercommunicator", ranks=3)
    assert messages_by_size(trace) == {1: (1, 0), 4: (1, 0)}
    assert [collectives(trace, rank)[0][1:3] for rank in range(3)] == [(0, 2), (0, 2), (None, 0)]
    trace.check_replays()


@pytest.mark.parametrize("library", ["openmpi"])
def test_talk_with_a_spawned_job_is_unmodelled(record):
    trace = record("collectives.c", "spawn")
    assert trace.summary["ranks"] == 2
    unmodelled = [call["function"] for call in trace.calls(0) if call["unmodelled"]]
    assert unmodelled == ["MPI_Comm_spawn", "MPI_Barrier", "MPI_Comm_disconnect"]
    assert any("2 MPI jobs ran" in warning for warning in trace.summary["warnings"])


def test_one_sided_calls_and_their_epochs(record):
    trace = record("one_sided.c", "every_epoch")
    window = trace.operations(0, "put")[0]["communicator"]
    seen = [
        (one.get("collective", one["action"]), one.get("peer"), one["bytes"], *one["flags"])
        for one in trace.operations(0)
        if one["communicator"] == window
    ]
    barrier = ("barrier", None, 0)
    fence = [("flush", -1, 0), barrier]
    assert seen == [
        *(*fence, ("put", 1, 4), ("get", 1, 8), ("put", 1, 12), *fence),
        *(("lock", 1, 0, "exclusive"), ("fetch", 1, 16), ("flush", 1, 0), ("fetch", 1, 8)),
        *(("flush", 1, 0, "local"), ("fetch", 1, 4), ("unlock", 1, 0)),
        *(("lock", -1, 0), ("get", 1, 20), ("flush", -1, 0), ("unlock", -1, 0)),
        *(("expose", 1, 0), ("access", 1, 0), ("put", 1, 24), ("end_access", 1, 0), ("end_exposure", 1, 0)),
        barrier,
    ]
    assert [one["peer"] for one in trace.operations(1, "end_exposure")] == [0]
    trace.check_replays()
