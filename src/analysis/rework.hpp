// The same program with other amounts of work, to be simulated. Each wraps a source, which must outlive it,
// and changes calls as they are read. Sleep counts as work here: it stands for something that takes time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trace/stream.hpp"

namespace foresim::analysis {

// Some of a program's work: what lies inside the regions, and what leads up to the calls.
struct Work {
  std::vector<bool> regions;  // by function
  std::vector<bool> functions;
  std::vector<bool> sites;  // by Call::site; a call must have both its function and its site chosen
};

// A region, a function of the program or of MPI, or FILE:LINE. Throws InputError if the trace has none.
Work work_named(const trace::Definitions& definitions, const std::string& name);
Work work_before(const trace::Definitions& definitions, std::uint32_t function, std::uint32_t site);

std::unique_ptr<trace::Source> with_faster(trace::Source& source, Work work, double factor);

// For the file calls that keep their recorded durations.
std::unique_ptr<trace::Source> with_faster_files(trace::Source& source, double factor);

// These two read the source once, and keep a number for each such call of one rank.
// Before a call that all ranks make equally often, each gets the mean of their work in that turn.
std::unique_ptr<trace::Source> with_even_calls(trace::Source& source);
// Between two calls at which all ranks meet, each gets the mean of their work.
std::unique_ptr<trace::Source> with_even_phases(trace::Source& source);

}  // namespace foresim::analysis
