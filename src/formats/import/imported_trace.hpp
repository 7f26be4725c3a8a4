// Where an importer puts the calls as it reads a file once, and from where they are then read rank by rank.
// They wait in a temporary file, so memory does not follow the trace's length, and the definitions are whole
// before the first call is read. An operation may be left open, and be filled in when its completion tells
// what it was; a collective may be given as one rank's view (collective_ledger.hpp).
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "diagnostics/notes.hpp"
#include "formats/import/collective_ledger.hpp"
#include "formats/import/rank_spool.hpp"
#include "formats/import/region_frames.hpp"
#include "trace/call_codec.hpp"
#include "trace/positions.hpp"
#include "trace/stream.hpp"

namespace foresim::formats {

// Stands for a receive or a collective that is not known yet. It vanishes if it is never filled in.
trace::Operation open_operation(trace::RequestId request);
bool is_open(const trace::Operation& operation);

class ImportedTrace final : public trace::Source {
 public:
  using Gap = std::uint64_t;  // where an open operation waits to be filled in

  // Any `resolution` must be set before the first call is added.
  explicit ImportedTrace(std::string path);

  const std::string& path() const { return path_; }
  trace::Definitions& definitions() { return definitions_; }
  Notes& notes() { return notes_; }
  trace::Positions& positions() { return positions_; }

  // Each returns the number of what is equal, and otherwise adds it.
  std::uint32_t function(std::string_view name, trace::Kind kind);
  std::uint32_t file(std::string_view name);
  std::uint32_t site(const trace::Site& site);
  std::uint32_t frame(trace::Frame frame);
  std::uint32_t host(std::string_view name);

  // Calls will come with profiles of their own, so regions are not to stand in for those.
  void expect_profiles() { has_profiles_ = true; }

  // Always a new one, since two communicators may have the same members.
  trace::CommunicatorId add_communicator(trace::Communicator communicator);

  // Returns the gap of the call's first open operation; see next_gap() for the others.
  Gap append(trace::Rank rank, const trace::Call& call);
  static Gap next_gap(Gap gap) { return gap + sizeof(Filling); }
  void fill(trace::Rank rank, Gap gap, const trace::Operation& operation);

  // Moves all of a rank's calls later, for a file that tells only at its end which rank began first.
  void delay(trace::Rank rank, Duration time);

  // After the last call. Adds the notes to the diagnostics.
  void finish();

  const trace::Definitions& definitions() const override { return definitions_; }
  std::unique_ptr<trace::Cursor> open(trace::Rank rank) override;

 private:
  class SpoolCursor;

  struct Filling {
    trace::Action action = trace::Action::unknown;
    trace::Collective collective{};
    std::uint16_t flags = 0;
    trace::Rank peer = 0;
    std::int32_t tag = 0;
    trace::CommunicatorId communicator = 0;
    Bytes bytes;
    Bytes offset;
    std::uint64_t element_size = 1;
  };

  using Numbers = absl::flat_hash_map<std::string, std::uint32_t>;

  std::uint32_t position_in(const trace::Operation& collective, trace::Rank rank);

  std::string path_;
  trace::Definitions definitions_{.provenance = trace::Provenance::imported};
  Notes notes_;
  Numbers functions_, files_, sites_, hosts_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> frames_;
  RegionFrames regions_;
  trace::Call labelled_;
  bool has_profiles_ = false;
  RankSpool spool_;
  std::vector<trace::CodecState> encoders_;
  std::vector<Duration> delays_;
  std::string record_;
  Duration earliest_{}, latest_{};  // a .fsim file stores differences between any two times
  bool has_views_ = false;
  std::mutex ledger_lock_;  // several replays may read one source at once
  trace::Positions positions_{definitions_};
  CollectiveLedger ledger_{definitions_};
};

}  // namespace foresim::formats
