// The calls that traceLib's text knows.
#pragma once

#include <array>
#include <string_view>

#include "trace/definitions.hpp"

namespace foresim::formats::tracelib {

struct Verb {
  std::string_view code;  // what follows Ini_ and End_
  std::string_view function;
  trace::Kind kind = trace::Kind::io;
  trace::Action action = trace::Action::open;
  trace::Collective collective = trace::Collective::barrier;
  bool has_offset = false;

  bool transfers() const { return action == trace::Action::read || action == trace::Action::write; }
};

inline constexpr std::array<Verb, 16> verbs = [] {
  using trace::Action;
  using trace::Collective;
  using trace::Kind;
  return std::array<Verb, 16>{{
      {"send", "MPI_Send", Kind::send, Action::send},
      {"recv", "MPI_Recv", Kind::receive, Action::receive},
      {"bcas", "MPI_Bcast", Kind::collective, Action::collective, Collective::bcast},
      {"scat", "MPI_Scatter", Kind::collective, Action::collective, Collective::scatter},
      {"gath", "MPI_Gather", Kind::collective, Action::collective, Collective::gather},
      {"open", "open"},
      {"crea", "creat"},
      {"fope", "fopen"},
      {"clos", "close", Kind::io, Action::close},
      {"fclo", "fclose", Kind::io, Action::close},
      {.code = "prea", .function = "pread", .action = Action::read, .has_offset = true},
      {.code = "pwri", .function = "pwrite", .action = Action::write, .has_offset = true},
      {"read", "read", Kind::io, Action::read},
      {"writ", "write", Kind::io, Action::write},
      {"frea", "fread", Kind::io, Action::read},
      {"fwri", "fwrite", Kind::io, Action::write},
  }};
}();

}  // namespace foresim::formats::tracelib
