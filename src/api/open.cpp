#include "api/open.hpp"

#include <map>

#include "formats/open.hpp"
#include "steps/unrolled.hpp"
#include "trace/linker.hpp"
#include "trace/writer.hpp"

namespace foresim::api {

namespace {

std::unique_ptr<trace::Reader> linked_copy(trace::Source& source) {
  return temporary_trace([&](StagedFile& linked) {
    trace::Writer writer(linked, source.definitions());
    writer.finish(trace::link(source, &writer));
  });
}

}  // namespace

std::unique_ptr<trace::Reader> open(const TraceFile& file, Observer& observer, DamageCheck check) {
  std::unique_ptr<trace::Reader> reader = open_folded(file, observer, check);
  const trace::Repeat& repeat = reader->definitions().repeat;
  if (repeat.calls.empty()) return reader;
  steps::check_can_be_unrolled(
      repeat, "foresim info and simulate take it as it is, and for the rest grow it with fewer --steps");
  const Stage stage(observer, "writing out the steps of " + file.path);
  steps::Unrolled unrolled(*reader, repeat.passes);
  return linked_copy(unrolled);
}

std::unique_ptr<trace::Reader> open_folded(const TraceFile& file, Observer& observer, DamageCheck check) {
  constexpr std::uint64_t quickly_checked_bytes = 16 << 20U;
  const Stage stage(observer, "reading " + file.path);
  std::unique_ptr<trace::Source> source = formats::open(file.path, file.format);
  if (auto* reader = dynamic_cast<trace::Reader*>(source.get())) {
    if (check == DamageCheck::whole || std::filesystem::file_size(file.path) <= quickly_checked_bytes)
      reader->verify();
    return std::unique_ptr<trace::Reader>(static_cast<trace::Reader*>(source.release()));
  }
  return linked_copy(*source);
}

std::unique_ptr<trace::Reader> temporary_trace(const std::function<void(StagedFile&)>& write) {
  // The reader's descriptor keeps the content when the name is gone.
  StagedFile scratch(StagedFile::Scratch{std::filesystem::temp_directory_path()});
  std::filesystem::permissions(scratch.path(), std::filesystem::perms::owner_read);
  write(scratch);
  return std::make_unique<trace::Reader>(scratch.path());
}

std::vector<std::string> labels_of(const std::vector<std::string>& paths) {
  std::map<std::filesystem::path, int> namesakes;
  for (const std::filesystem::path path : paths) ++namesakes[path.stem()];
  std::vector<std::string> labels;
  labels.reserve(paths.size());
  for (const std::filesystem::path path : paths)
    labels.push_back(namesakes[path.stem()] == 1 && path.has_stem() ? path.stem() : path);
  return labels;
}

}  // namespace foresim::api
