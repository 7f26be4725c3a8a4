// The two ends of a stream of calls. Files, importers and generators are sources; the simulator and the
// linker read one source and feed one sink.
#pragma once

#include <memory>

#include "trace/call.hpp"
#include "trace/definitions.hpp"

namespace foresim::trace {

class Cursor {
 public:
  virtual ~Cursor() = default;

  // Overwrites `call` with the rank's next one; false at the end. Bad input throws InputError.
  virtual bool next(Call& call) = 0;
};

// A source vouches for its calls: whatever they name by a number is defined.
class Source {
 public:
  virtual ~Source() = default;

  // Whole from the start, except that `diagnostics` may grow while the calls are read.
  virtual const Definitions& definitions() const = 0;

  // A cursor at the rank's first call, valid while the source lives. All ranks may be open at once, so
  // a cursor is small and holds no file descriptor. A rank may be opened again.
  virtual std::unique_ptr<Cursor> open(Rank rank) = 0;

  // Whether several threads may open cursors at once, and each read its own.
  virtual bool serves_threads() const { return false; }
};

// Takes each rank's calls in order, and the ranks mixed in any way.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void append(Rank rank, const Call& call) = 0;
};

}  // namespace foresim::trace
