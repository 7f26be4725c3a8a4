// Programs to grow. Each shares out a fixed problem, and can be written down for any number of ranks.
#pragma once

#include <algorithm>
#include <bit>

#include "grow/grid.hpp"
#include "support/lines.hpp"

namespace foresim::test {

inline constexpr Duration whole_work = 3840ms;
inline constexpr int side = 960;  // cells

// As MPI_Dims_create gives it.
inline grow::Grid balanced_grid(Rank ranks, int axes) {
  return std::ranges::min(grow::grids_of(ranks, axes, 1), {}, [](const grow::Grid& grid) {
    int sum = 0;
    for (const int extent : grid.extents) sum += extent;
    return sum;
  });
}

struct Stencil {
  enum class Style : std::uint8_t { shifts, requests, even_first };

  int axes = 3;
  bool periodic = false;
  bool has_corners = false;
  Style style = Style::requests;
  int ghosts = 0;  // cells that a face has beyond the part's own, along each axis

  Rank neighbour(const grow::Grid& grid, Rank rank, const grow::Point& step, int sign) const {
    grow::Point there = grid.point(rank);
    for (int axis = 0; axis < axes; ++axis) {
      const int coordinate = there[axis] + sign * step[axis];
      there[axis] = (coordinate + grid.extents[axis]) % grid.extents[axis];
      if (!periodic && there[axis] != coordinate) return trace::no_rank;
    }
    return grid.position(there);
  }

  void swap(Lines& job, const grow::Grid& grid, const grow::Point& step, int tag) const {
    std::uint64_t cells = 1;
    for (int axis = 0; axis < axes; ++axis) cells *= step[axis] == 0 ? side / grid.extents[axis] + ghosts : 1;
    const std::uint32_t parity = grid.point(job.rank)[std::countr_zero(grow::axes_of(step))] % 2;
    std::vector<Operation> both{send(neighbour(grid, job.rank, step, 1), Bytes{8 * cells}, tag),
                                receive(neighbour(grid, job.rank, step, -1), tag)};
    if (style == Style::even_first && parity == 1) std::swap(both.front(), both.back());
    std::erase_if(both, [](const Operation& operation) { return operation.peer == trace::no_rank; });
    if (style == Style::shifts) job.at(1, std::exchange(both, {}));
    for (const Operation& operation : both) {
      const std::uint32_t line = operation.action == Action::send ? 2 : 3;
      style == Style::requests ? job.start(line, operation) : job.at(line + 2 * parity, {operation});
    }
  }

  void operator()(Lines& job) const {
    const grow::Grid grid = balanced_grid(job.ranks, axes);
    const grow::Grid ways{axes, {3, 3, 3, 3}};
    for (int way = 0; way < ways.size(); ++way) {
      grow::Point step = ways.point(way);
      for (int axis = 0; axis < axes; ++axis) --step[axis];
      const int moved = std::popcount(grow::axes_of(step));
      if (moved == 1 || (moved > 1 && has_corners)) swap(job, grid, step, way);
    }
    if (style == Style::requests) job.wait_for_all(6);
  }
};

inline void pipeline(Lines& job) {
  if (job.rank > 0) job.at(job.rank + 1 < job.ranks ? 10 : 11, {receive(job.rank - 1)}, Kind::receive);
  job.compute(100us);
  if (job.rank + 1 < job.ranks) job.at(job.rank > 0 ? 12 : 13, {send(job.rank + 1, 10_kB)});
}

// The first rank asks each other in turn for its part.
inline void gather_by_hand(Lines& job) {
  const Bytes part = Bytes{3840000} / job.ranks;
  if (job.rank > 0) job.at(15, {receive(0)}, Kind::receive).at(16, {send(0, part)});
  for (Rank other = 1; job.rank == 0 && other < job.ranks; ++other)
    job.start(17, receive(other)).at(18, {send(other, 4_B)}).wait_for_all(19);
}

inline void tree_gather(Lines& job) {
  for (int distance = 1; distance < job.ranks; distance *= 2) {
    if (job.rank % (2 * distance) != 0) {
      job.at(20, {send(job.rank - distance, 1_kB * std::min(distance, job.ranks - job.rank))});
      return;
    }
    if (job.rank + distance < job.ranks) job.at(21, {receive(job.rank + distance)}, Kind::receive);
  }
}

inline void heap_broadcast(Lines& job) {
  if (job.rank > 0) job.at(22, {receive((job.rank - 1) / 2)}, Kind::receive);
  for (Rank child = 2 * job.rank + 1; child < std::min(2 * job.rank + 3, job.ranks); ++child)
    job.at(23, {send(child, 50_kB)});
}

inline Rank flipped(Rank rank, int bits) {
  return static_cast<Rank>(static_cast<unsigned>(rank) ^ static_cast<unsigned>(bits));
}

inline void recursive_doubling(Lines& job) {
  for (int bit = 1; bit < job.ranks; bit *= 2) {
    if (const Rank other = flipped(job.rank, bit); other < job.ranks)
      job.at(25, {send(other, 1_kB * bit), receive(other)});
  }
}

inline void dissemination(Lines& job) {
  for (int distance = 1; distance < job.ranks; distance *= 2)
    job.at(26, {send(job.after(distance), 8_B), receive(job.after(-distance))});
}

inline Bytes block_of(const Lines& job) { return Bytes{1U << 24U} / job.ranks / job.ranks; }

inline void transpose_by_shifts(Lines& job) {
  for (int shift = 1; shift < job.ranks; ++shift)
    job.at(30, {send(job.after(shift), block_of(job)), receive(job.after(-shift))});
}

inline void transpose_by_pairs(Lines& job) {
  for (int bits = 1; bits < 2 * job.ranks; ++bits) {
    if (const Rank other = flipped(job.rank, bits); other < job.ranks)
      job.at(31, {send(other, block_of(job)), receive(other)});
  }
}

inline void transpose_at_once(Lines& job) {
  for (Rank other = 0; other < job.ranks; ++other) {
    if (other != job.rank) job.start(32, receive(other)).start(33, send(other, block_of(job)));
  }
  job.wait_for_all(34);
}

inline void systolic_ring(Lines& job) {
  for (int turn = 1; turn < job.ranks; ++turn)
    job.compute(whole_work / job.ranks / job.ranks)
        .at(35, {send(job.after(1), Bytes{384000} / job.ranks), receive(job.after(-1))});
  job.sum(36);
}

// An all-to-all along the rows of a square grid, and a gather of uneven blocks along its columns.
inline void rows_and_columns(Lines& job) {
  const grow::Grid grid = balanced_grid(job.ranks, 2);
  for (const int axis : {0, 1}) {
    std::vector<Rank> members;
    members.reserve(grid.extents[axis]);
    for (int position = 0; position < grid.extents[axis]; ++position)
      members.push_back(grid.position(grid.moved_to(grid.point(job.rank), grow::only_axis(axis), position)));
    const trace::CommunicatorId line = job.communicator(members);
    const Bytes block = Bytes{1U << 24U} / job.ranks / (axis == 0 ? 1 : members.size());
    const bool is_root = job.rank == members.front();
    std::vector<Operation> operations{
        on(line, axis == 0 ? collective(Collective::gatherv, is_root ? Bytes{} : block, members.front())
                           : collective(Collective::alltoallv))};
    for (const Rank member : members) {
      if (axis == 1) operations.push_back(on(line, act(Action::share_out, member, block)));
      if (axis == 1 || is_root) operations.push_back(on(line, act(Action::share_in, member, block)));
    }
    job.at(40 + axis, operations, Kind::collective);
  }
}

// Partners that a hash picks anew in each call.
inline Code random_pairs(Bytes bytes) {
  return [bytes](Lines& job) {
    const std::uint32_t call = job.at(44, {}).calls_so_far(44);
    std::vector<Rank> order(job.ranks);
    for (Rank rank = 0; rank < job.ranks; ++rank) order[rank] = rank;
    std::ranges::sort(order, {}, [&](Rank rank) {
      return (static_cast<std::uint32_t>(rank * rank + 7) * (2 * call + 1) * 2654435761U) >> 7U;
    });
    const auto place = static_cast<Rank>(std::ranges::find(order, job.rank) - order.begin());
    if (flipped(place, 1) < job.ranks)
      job.at(45, {send(order[flipped(place, 1)], bytes), receive(order[flipped(place, 1)])});
  };
}

// Each step has a rank's share of the work, and then the exchanges.
inline Code in_steps(int steps, std::vector<Code> exchanges) {
  return [steps, all = std::move(exchanges)](Lines& job) {
    for (int step = 0; step < steps; ++step) {
      job.compute(whole_work / job.ranks);
      for (const Code& exchange : all) exchange(job);
    }
  };
}

}  // namespace foresim::test
