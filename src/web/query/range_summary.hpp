// Totals of some ranks over some time: RangeSummary in viewer/src/data/source.ts. Time counts as far as it
// lies in the window; a call, its messages and its file's bytes count if it starts there.
#pragma once

#include <map>

#include "web/query/rank_set.hpp"
#include "web/query/survey.hpp"

namespace foresim::web {

struct RangeSummary {
  struct Traffic {
    double messages = 0;
    double bytes = 0;

    void operator+=(const Traffic& other) { *this = {messages + other.messages, bytes + other.bytes}; }
  };

  struct FunctionUse {
    double calls = 0;
    double time = 0;  // of a region: all that lies within it
    double waiting = 0;
  };

  struct FileUse {
    double calls = 0;
    double time = 0;
    double read = 0;
    double written = 0;
  };

  std::size_t ranks_per_group = 1;
  std::vector<std::array<double, activity_count>> times;  // by group, summed over its ranks
  std::vector<Traffic> matrix;                            // by sending and then receiving group
  // The other ranks that those exchange messages with, in groups, each as its first and last.
  std::vector<std::pair<trace::Rank, trace::Rank>> partners;
  std::vector<Traffic> to_partners;    // by group, and then by group of partners
  std::vector<Traffic> from_partners;  // likewise; these count where their receiving calls start
  std::map<std::uint32_t, double> computing_by_profile;
  double computing_between = 0;   // the calls
  std::array<Traffic, 65> sizes;  // by the bits that a message's size takes
  std::vector<FunctionUse> functions;
  std::map<std::uint32_t, FileUse> files;
  double share_read = 1;  // below 1, all figures are estimates from so much of the calls
};

RangeSummary summarise(const Survey& survey, Interval window, const RankSet& ranks, const Effort& effort);

}  // namespace foresim::web
