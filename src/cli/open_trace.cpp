#include "cli/open_trace.hpp"

#include "cli/activity.hpp"
#include "formats/open.hpp"
#include "trace/linker.hpp"
#include "trace/writer.hpp"

namespace foresim::cli {

void declare_trace_format(Arguments& arguments, std::string& format) {
  arguments.add("--from", "FORMAT", &format,
                "The trace's format, if its extension does not say: otf2, paraver, simgrid, goal, json or "
                "tracelib; tracelib:8 if its counts are of 8-byte elements",
                Need::optional);
}

std::unique_ptr<trace::Reader> temporary_trace(const std::function<void(StagedFile&)>& write) {
  // The reader's descriptor keeps the content when the name is gone.
  StagedFile scratch(StagedFile::Scratch{std::filesystem::temp_directory_path()});
  std::filesystem::permissions(scratch.path(), std::filesystem::perms::owner_read);
  write(scratch);
  return std::make_unique<trace::Reader>(scratch.path());
}

std::unique_ptr<trace::Reader> open_finished(const std::string& path, const std::string& format,
                                             Check check) {
  constexpr std::uint64_t quickly_checked_bytes = 16 << 20U;
  const Activity activity("reading " + path);
  std::unique_ptr<trace::Source> source = formats::open(path, format);
  if (auto* reader = dynamic_cast<trace::Reader*>(source.get())) {
    if (check == Check::whole || std::filesystem::file_size(path) <= quickly_checked_bytes) reader->verify();
    return std::unique_ptr<trace::Reader>(static_cast<trace::Reader*>(source.release()));
  }
  return temporary_trace([&](StagedFile& file) {
    trace::Writer writer(file, source->definitions());
    writer.finish(trace::link(*source, &writer));
  });
}

}  // namespace foresim::cli
