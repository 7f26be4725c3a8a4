// An archive with a location for each rank, laid out as Score-P's are, which is what viewers expect.
#include <numeric>

#include "errors/input_error.hpp"
#include "formats/export/staged_folder.hpp"
#include "formats/import/collective_ledger.hpp"
#include "formats/import/mpi_functions.hpp"
#include "formats/otf2/archive.hpp"
#include "formats/otf2/record_writer.hpp"
#include "formats/otf2/replay_facts.hpp"

namespace foresim::formats {
namespace otf2 {
namespace {

constexpr const char* creator = "Foresim";

OTF2_RegionRole role_of_collective(trace::Collective collective) {
  using enum trace::Collective;
  if (collective == barrier) return OTF2_REGION_ROLE_BARRIER;
  if (collective == bcast || collective == scatter || collective == scatterv)
    return OTF2_REGION_ROLE_COLL_ONE2ALL;
  if (has_root(collective)) return OTF2_REGION_ROLE_COLL_ALL2ONE;
  return collective == scan || collective == exscan ? OTF2_REGION_ROLE_COLL_OTHER
                                                    : OTF2_REGION_ROLE_COLL_ALL2ALL;
}

OTF2_RegionRole role_of(const trace::Function& function) {
  const MpiFunction* const mpi = find_mpi_function(function.name);
  switch (function.kind) {
    case trace::Kind::send:
    case trace::Kind::receive: return OTF2_REGION_ROLE_POINT2POINT;
    case trace::Kind::collective:
      return mpi == nullptr ? OTF2_RegionRole{OTF2_REGION_ROLE_COLL_OTHER}
                            : role_of_collective(mpi->collective);
    case trace::Kind::communicator: return OTF2_REGION_ROLE_COLL_OTHER;
    case trace::Kind::one_sided: return OTF2_REGION_ROLE_RMA;
    case trace::Kind::io: return OTF2_REGION_ROLE_FILE_IO;
    case trace::Kind::other:
    case trace::Kind::init:
    case trace::Kind::finalize:
    case trace::Kind::wait:
    case trace::Kind::region: break;
  }
  return OTF2_REGION_ROLE_FUNCTION;
}

// Readers expect each kind of definition in the order of its numbers.
template <typename Key, typename Number>
std::vector<Key> by_number(const std::map<Key, Number>& numbered, Number first = 0) {
  std::vector<Key> keys(numbered.size());
  for (const auto& [key, number] : numbered) keys[number - first] = key;
  return keys;
}

class DefinitionWriter {
 public:
  DefinitionWriter(OTF2_GlobalDefWriter* writer, const trace::Definitions& definitions,
                   References& references)
      : writer_(writer), definitions_(definitions), references_(references) {}

  void write(const std::vector<std::uint64_t>& records_by_rank) {
    put(OTF2_GlobalDefWriter_WriteClockProperties, std::chrono::seconds{1} / references_.tick, 0,
        references_.last_tick, OTF2_UNDEFINED_TIMESTAMP);
    text(definitions_.command.empty() ? "program" : definitions_.command);
    put(OTF2_GlobalDefWriter_WriteAttribute, References::offset_attribute, text("Offset"),
        text("Where in the file"), OTF2_TYPE_UINT64);
    put(OTF2_GlobalDefWriter_WriteAttribute, References::element_size_attribute, text(element_size_attribute),
        text("The bytes of a collective's datatype"), OTF2_TYPE_UINT32);
    put(OTF2_GlobalDefWriter_WriteAttribute, References::flags_attribute, text(flags_attribute),
        text("Whether a collective is in place, or not commutative"), OTF2_TYPE_UINT32);
    for (OTF2_AttributeRef id = References::first_call_attribute;
         const CallAttribute& attribute : call_attributes)
      put(OTF2_GlobalDefWriter_WriteAttribute, id++, text(attribute.name),
          text(attribute.time != nullptr ? "In ticks" : "In bytes"), OTF2_TYPE_INT64);
    write_locations(records_by_rank);
    write_replay_facts();
    for (OTF2_RegionRef region = 0; const trace::Function& function : definitions_.functions) {
      const OTF2_StringRef name = text(function.name);
      put(OTF2_GlobalDefWriter_WriteRegion, region++, name, name, text(""), role_of(function),
          is_mpi_name(function.name) ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE,
          text(""), 0, 0);
    }
    write_communicators();
    if (!references_.file_handles.empty()) write_files();
  }

 private:
  template <typename Definition, typename... Fields>
  void put(Definition definition, Fields... fields) {
    check_written(definition(writer_, fields...));
  }

  OTF2_StringRef text(const std::string& words) {
    const auto [known, added] = strings_.try_emplace(words, strings_.size());
    if (added) put(OTF2_GlobalDefWriter_WriteString, known->second, words.c_str());
    return known->second;
  }

  void write_locations(const std::vector<std::uint64_t>& records_by_rank) {
    put(OTF2_GlobalDefWriter_WriteSystemTreeNode, 0, text("cluster"), text("machine"),
        OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    const bool placed = !definitions_.processes.empty();
    for (OTF2_SystemTreeNodeRef node = 1;
         const std::string& host : placed ? definitions_.hosts : std::vector<std::string>{"node"})
      put(OTF2_GlobalDefWriter_WriteSystemTreeNode, node++, text(host), text("node"), 0);
    for (trace::Rank rank = 0; rank < definitions_.ranks; ++rank) {
      put(OTF2_GlobalDefWriter_WriteLocationGroup, rank, text(fmt::format("MPI Rank {}", rank)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, 1 + (placed ? definitions_.processes[rank].host : 0),
          OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (trace::Rank rank = 0; rank < definitions_.ranks; ++rank)
      put(OTF2_GlobalDefWriter_WriteLocation, rank, text("Main thread"), OTF2_LOCATION_TYPE_CPU_THREAD,
          records_by_rank[rank], rank);
  }

  void write_replay_facts() {
    for (const auto& [name, fact] : facts_of(definitions_)) {
      const OTF2_StringRef key = text(name);
      put(OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty, 0, key, OTF2_TYPE_STRING,
          OTF2_AttributeValue{.stringRef = text(fact)});
    }
    for (OTF2_LocationRef rank = 0; rank < definitions_.processes.size(); ++rank) {
      if (const std::uint32_t threads = definitions_.processes[rank].threads; threads > 1)
        put(OTF2_GlobalDefWriter_WriteLocationProperty, rank, text(threads_property), OTF2_TYPE_UINT32,
            OTF2_AttributeValue{.uint32 = threads});
    }
  }

  void write_communicators() {
    std::vector<std::uint64_t> all(definitions_.ranks);
    std::iota(all.begin(), all.end(), 0);
    const OTF2_GroupRef world = references_.group_of(all);
    std::vector<std::pair<OTF2_GroupRef, OTF2_GroupRef>> groups;
    for (const auto& [members, first_group, grid] : definitions_.communicators) {
      const auto middle = first_group == 0 ? members.end() : members.begin() + first_group;
      groups.emplace_back(members.empty() ? world : references_.group_of({members.begin(), middle}),
                          OTF2_UNDEFINED_GROUP);
      if (first_group > 0) groups.back().second = references_.group_of({middle, members.end()});
    }
    put(OTF2_GlobalDefWriter_WriteGroup, 0, text(""), OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
        OTF2_GROUP_FLAG_NONE, all.size(), all.data());
    for (OTF2_GroupRef group = 1; const auto& ranks : by_number(references_.groups, group))
      put(OTF2_GlobalDefWriter_WriteGroup, group++, text(""), OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
          OTF2_GROUP_FLAG_NONE, ranks.size(), ranks.data());
    put(OTF2_GlobalDefWriter_WriteComm, 0, text("MPI_COMM_WORLD"), world, OTF2_UNDEFINED_COMM,
        OTF2_COMM_FLAG_NONE);
    for (OTF2_CommRef id = 1; id < groups.size(); ++id) {
      const OTF2_StringRef name = text(fmt::format("communicator {}", id));
      if (groups[id].second == OTF2_UNDEFINED_GROUP) {
        put(OTF2_GlobalDefWriter_WriteComm, id, name, groups[id].first, 0, OTF2_COMM_FLAG_NONE);
      } else {
        put(OTF2_GlobalDefWriter_WriteInterComm, id, name, groups[id].first, groups[id].second, 0,
            OTF2_COMM_FLAG_NONE);
      }
    }
    for (OTF2_RmaWinRef window = 0; const trace::CommunicatorId communicator : by_number(references_.windows))
      put(OTF2_GlobalDefWriter_WriteRmaWin, window++, text("window"), communicator, OTF2_RMA_WIN_FLAG_NONE);
  }

  void write_files() {
    put(OTF2_GlobalDefWriter_WriteIoParadigm, 0, text("POSIX"), text("POSIX I/O"),
        OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, nullptr, nullptr, nullptr);
    put(OTF2_GlobalDefWriter_WriteIoParadigm, 1, text("MPI-IO"), text("MPI-IO"),
        OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
    for (OTF2_IoFileRef file = 0; const std::string& name : definitions_.files)
      put(OTF2_GlobalDefWriter_WriteIoRegularFile, file++, text(name), 0);
    for (OTF2_IoHandleRef handle = 0;
         const auto& [file, communicator] : by_number(references_.file_handles)) {
      put(OTF2_GlobalDefWriter_WriteIoHandle, handle++, text(definitions_.files[file]), file,
          communicator == OTF2_UNDEFINED_COMM ? 0 : 1, OTF2_IO_HANDLE_FLAG_NONE, communicator,
          OTF2_UNDEFINED_IO_HANDLE);
    }
  }

  OTF2_GlobalDefWriter* writer_;
  const trace::Definitions& definitions_;
  References& references_;
  absl::flat_hash_map<std::string, OTF2_StringRef> strings_;
};

template <typename Handle>
Handle* opened(Handle* handle) {
  check_written(handle == nullptr ? OTF2_ERROR_INVALID : OTF2_SUCCESS);
  return handle;
}

// Each buffer has one chunk, and is written out when that is full. The library's own would grow to 128 MiB.
constexpr OTF2_MemoryCallbacks one_chunk{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t size) {
      return *chunk == nullptr ? *chunk = std::malloc(size) : nullptr;
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
      std::free(std::exchange(*chunk, nullptr));
    }};
constexpr OTF2_FlushCallbacks always_flush{
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) { return OTF2_FlushType{OTF2_FLUSH}; }, nullptr};

void write_archive(trace::Source& source, const std::string& folder, const std::string& name, Notes& notes) {
  const trace::Definitions& definitions = source.definitions();
  catch_library_errors();
  // A chunk must hold the list of all ranks.
  const std::uint64_t chunk =
      std::clamp<std::uint64_t>(10ULL * definitions.ranks, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  Owned<OTF2_Archive, OTF2_Archive_Close> owner{
      opened(OTF2_Archive_Open(folder.c_str(), name.c_str(), OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, chunk,
                               OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE))};
  OTF2_Archive* const archive = owner.get();
  check_written(OTF2_Archive_SetFlushCallbacks(archive, &always_flush, nullptr));
  check_written(OTF2_Archive_SetMemoryCallbacks(archive, &one_chunk, nullptr));
  check_written(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
  check_written(OTF2_Archive_SetCreator(archive, creator));
  check_written(OTF2_Archive_OpenEvtFiles(archive));
  check_written(OTF2_Archive_OpenDefFiles(archive));
  const Duration nanosecond = std::chrono::nanoseconds{1};
  References references{
      .tick = definitions.resolution % nanosecond == Duration::zero() ? nanosecond : Duration{1},
      .origin = origin_of(source)};
  check_written(OTF2_Archive_SetProperty(
      archive, time_zero_property, std::to_string(-references.origin / references.tick).c_str(), false));
  RecordWriter records(definitions, references);
  std::vector<std::uint64_t> counts(definitions.ranks);
  for (trace::Rank rank = 0; rank < definitions.ranks; ++rank) {
    OTF2_EvtWriter* const writer = opened(OTF2_Archive_GetEvtWriter(archive, rank));
    RankCalls calls(source, rank, notes);
    records.write_rank(calls, writer);
    check_written(OTF2_EvtWriter_GetNumberOfEvents(writer, &counts[rank]));
    check_written(OTF2_Archive_CloseEvtWriter(archive, writer));
    // Readers look for a location's own definitions, though there are none.
    check_written(OTF2_Archive_CloseDefWriter(archive, opened(OTF2_Archive_GetDefWriter(archive, rank))));
  }
  check_written(OTF2_Archive_CloseDefFiles(archive));
  check_written(OTF2_Archive_CloseEvtFiles(archive));
  DefinitionWriter(opened(OTF2_Archive_GetGlobalDefWriter(archive)), definitions, references).write(counts);
  check_written(OTF2_Archive_Close(owner.release()));
}

}  // namespace
}  // namespace otf2

void write_otf2(trace::Source& source, const std::filesystem::path& path, Notes& notes) {
  const bool names_anchor = path.extension() == ".otf2";
  if (std::error_code error; !names_anchor && !std::filesystem::create_directory(path, error) && error)
    throw InputError("{}: cannot make this folder: {}", path.string(), error.message());
  const std::string name = names_anchor ? path.stem().string() : "traces";
  const std::filesystem::path folder = names_anchor ? path.parent_path() : path;
  const StagedFolder staged(folder);
  staged.claim_folder(name, {".evt", ".def"});
  otf2::write_archive(source, staged.path(), name, notes);
  for (const char* extension : {"", ".def", ".otf2"}) staged.move_out(name + extension);
}

}  // namespace foresim::formats
