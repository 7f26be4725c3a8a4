#include "grow/deal.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace foresim::grow {

namespace {

using Out = std::deque<std::pair<Rank, const pools::Turn*>>;

// Every worker's first turn, then every worker's second, and so on. `workers` is by grown rank.
Out opening_turns(const std::vector<const pools::Worker*>& workers) {
  Out out;
  for (std::size_t turn = 0, before = 1; before != out.size(); ++turn) {
    before = out.size();
    for (Rank rank = 0; rank < std::ssize(workers); ++rank) {
      if (workers[rank] != nullptr && turn < workers[rank]->opening.size())
        out.emplace_back(rank, &workers[rank]->opening[turn]);
    }
  }
  return out;
}

}  // namespace

Deal deal_in_turn(const pools::Round& round, Rank master, const Imitation& imitation, double factor) {
  Deal deal(imitation.grown().ranks());
  std::vector<const pools::Worker*> workers(deal.size());
  std::int64_t left = std::llround(static_cast<double>(count_tasks(round)) * factor);
  for (const pools::Worker& worker : round.workers) {
    for (const Rank rank : imitation.images_of(worker.rank)) workers[rank] = &worker;
    left -= static_cast<std::int64_t>(count_opening_tasks(worker) * imitation.images_of(worker.rank).size());
  }
  Out out = opening_turns(workers);
  std::vector<Move>& of_master = deal[imitation.images_of(master).front()];
  std::deque<Rank> idle;
  for (std::size_t dealt = 0; !out.empty();) {
    const auto [reporting, finished] = out.front();
    out.pop_front();
    of_master.push_back({reporting, &finished->collecting, true});
    for (idle.push_back(reporting); !idle.empty(); idle.pop_front()) {
      const Rank rank = idle.front();
      if (workers[rank] == nullptr) continue;
      const bool has_task = static_cast<std::int64_t>(dealt) < left;
      const pools::Turn& turn = has_task ? round.tasks[dealt % round.tasks.size()] : workers[rank]->stop;
      if (turn.after_all_others && !out.empty() && (has_task || round.workers.front().stop.after_all_others))
        break;
      of_master.push_back({rank, &turn.serving});
      deal[rank].push_back({rank, &turn.working});
      if (has_task) {
        out.emplace_back(rank, &turn);
        ++dealt;
      } else {
        workers[rank] = nullptr;
      }
    }
  }
  return deal;
}

}  // namespace foresim::grow
