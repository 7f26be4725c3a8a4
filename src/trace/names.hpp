// The model's enumerations as they are spelt in JSON and in messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/definitions.hpp"

namespace foresim::trace {

std::string_view name_of(Action action);
std::string_view name_of(Collective collective);
std::string_view name_of(Kind kind);
std::string_view name_of(Provenance provenance);
std::vector<std::string_view> names_of_flags(std::uint16_t flags);

// For people: "receive from rank 3, tag 7".
std::string describe(const Operation& operation, const Definitions& definitions);
// "main (solver.c:41)", or less where less is known.
std::string describe(const Site& site);
// "MPI_Recv (receive from rank 3, tag 7) at main (solver.c:41)", with only the first few operations.
std::string describe(const Call& call, const Definitions& definitions);

// "rank 3", or "ranks 0-2, 7 and 4 more".
std::string name_ranks(const std::vector<Rank>& ranks);

// "lab", or "lab with network.bandwidth=1Gbit/s". `overrides` has one --set a line.
std::string name_platform(const std::string& name, std::string_view overrides);

}  // namespace foresim::trace
