#include "api/convert.hpp"

#include <cmath>

#include "api/outputs.hpp"
#include "errors/input_error.hpp"
#include "formats/export/earlier_export.hpp"
#include "units/typed_text.hpp"

namespace foresim::api {
namespace {

// None for a format that is only read.
std::optional<formats::Write*> writer_of_format_of(const TraceFile& input) {
  if (input.format.empty()) {
    if (holds_anything(input.path) && head_of(input.path, 5) ==
                                          "\x89"
                                          "FSIM")
      return nullptr;
    const std::filesystem::path path = input.path;
    return writer_named_by(lower_case(path.extension().string()) == ".gz" ? path.stem() : path);
  }
  try {
    return formats::find_writer(input.path, input.format.substr(0, input.format.find(':')));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Another format may round the times.
bool holds_same_run(const TraceFile& file, const trace::Reader& run, bool exactly) {
  try {
    const auto earlier = open_folded(file, unobserved(), DamageCheck::if_quick);
    const trace::Summary& theirs = earlier->summary();
    const trace::Summary& ours = run.summary();
    if (exactly) return earlier->definitions() == run.definitions() && theirs == ours;
    return earlier->definitions().ranks == run.definitions().ranks && theirs.messages == ours.messages &&
           theirs.message_bytes == ours.message_bytes &&
           std::abs(to_seconds(theirs.runtime - ours.runtime)) <= 1e-6 * to_seconds(ours.runtime);
  } catch (const InputError&) {
    return false;
  }
}

// What is left to ask of an earlier output once the input has been read.
bool may_replace(const TraceFile& output, formats::Write* writer, bool is_copy, const trace::Reader& run) {
  using enum trace::Provenance;
  const trace::Provenance ours = run.definitions().provenance;
  if (writer != nullptr) {
    if (ours != recorded && provenance_of_export(writer, output.path) == recorded) return false;
    return !is_copy || !would_replace(output.path) || holds_same_run(output, run, false);
  }
  if (!would_replace(output.path)) return true;
  const std::optional<trace::Provenance> theirs = provenance_of(output.path);
  if (!is_copy && (theirs == imported || (theirs == ours && ours != recorded))) return true;
  return holds_same_run({output.path, "fsim"}, run, true);
}

}  // namespace

Totals convert(const ConvertRequest& request, Observer& observer) {
  const auto& [input, output] = request;
  if (output.path.empty()) throw InputError("the output file's name is empty");
  formats::Write* const writer = formats::find_writer(output.path, output.format);
  const std::optional<formats::Write*> of_input = writer_of_format_of(input);
  // `convert *.fsim` with two traces names the second as the output, so a copy replaces only the same run.
  const bool is_copy = of_input == writer;
  // Only these can hold a run that was not imported.
  const bool keeps_provenance = is_copy || of_input == formats::write_json || of_input == formats::write_otf2;
  const std::string kind = "conversion of this trace";
  if (writer != nullptr) {
    formats::claim_export(writer, output.path, {input.path});
  } else {
    const auto may_be_converted = [&](const std::filesystem::path& path) {
      return head_of(path, 1) != "{" &&
             (keeps_provenance ? provenance_of(path).has_value()
                               : provenance_of(path) == trace::Provenance::imported);
    };
    claim(output.path, {kind, may_be_converted}, {input.path});
  }

  const auto reader = open(input, observer);
  if (!may_replace(output, writer, is_copy, *reader)) refuse_as_other_than(kind, output.path);
  return totals_of(reader->definitions(), reader->summary(),
                   write_trace(*reader, writer, output.path, observer));
}

}  // namespace foresim::api
