// repeat-trace IN TIMES OUT: what a simulated run does between MPI_Init and MPI_Finalize, so many times in a
// row. It makes a long trace some ten times sooner than simulating one.
#include <algorithm>
#include <iostream>

#include "trace/reader.hpp"
#include "trace/writer.hpp"

namespace {

using foresim::Duration;
using namespace foresim::trace;

struct RankCalls {
  Call init;
  std::vector<Call> body;
  Call finalize;
  RequestId requests = 0;
};

RankCalls read_rank(Reader& reader, Rank rank) {
  RankCalls calls;
  const std::unique_ptr<Cursor> cursor = reader.open(rank);
  cursor->next(calls.init);
  for (Call call; cursor->next(call);) {
    for (const Operation& operation : call.operations)
      calls.requests = std::max(calls.requests, operation.request);
    calls.body.push_back(call);
  }
  calls.finalize = calls.body.at(calls.body.size() - 1);
  calls.body.pop_back();
  return calls;
}

void move_on(Call& call, const RankCalls& own, const std::vector<RankCalls>& ranks, Duration period) {
  call.start += period;
  for (Operation& operation : call.operations) {
    if (operation.request != no_request) operation.request += own.requests;
    if (!operation.has(Flag::linked)) continue;
    operation.sent.call += ranks[operation.peer].body.size();
    operation.sent.start += period;
  }
}

void repeat(Reader& reader, int times, Sink& sink) {
  std::vector<RankCalls> ranks(reader.definitions().ranks);
  std::vector<Duration> ends(ranks.size());
  const auto append = [&](Rank rank, Call& call) {
    call.work = call.start - ends[rank];  // a rank that was done early works until the next round
    ends[rank] = call.end();
    sink.append(rank, call);
  };
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    ranks[rank] = read_rank(reader, rank);
    append(rank, ranks[rank].init);
  }
  // The ranks take turns, as in a simulation, since that decides which of their calls share a block.
  constexpr std::size_t turn = 10;
  const Duration period = reader.summary().runtime;
  for (int round = 0; round < times; ++round) {
    for (std::size_t first = 0; first < ranks[0].body.size(); first += turn) {
      for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
        for (std::size_t index = first; index < std::min(first + turn, ranks[0].body.size()); ++index) {
          append(rank, ranks[rank].body.at(index));
          move_on(ranks[rank].body[index], ranks[rank], ranks, period);
        }
      }
    }
  }
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    ranks[rank].finalize.start += (times - 1) * period;
    append(rank, ranks[rank].finalize);
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw std::invalid_argument("give IN TIMES OUT; each rank of IN must make as many calls");
  Reader reader(words[1]);
  foresim::StagedFile file(words[3]);
  Writer writer(file, reader.definitions());
  Tally tally(reader.definitions(), &writer);
  repeat(reader, std::stoi(words[2]), tally);
  writer.finish(tally.summary(0));
} catch (const std::exception& error) {
  std::cerr << "repeat-trace: " << error.what() << '\n';
  return 1;
}
