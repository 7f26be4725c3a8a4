#include "collect/call_tree.hpp"

#include <absl/strings/match.h>

#include "record/runtimes.hpp"

namespace foresim::collect {

std::uint32_t CallTree::add_binary(const std::string& path) {
  const auto [known, added] = binary_numbers_.try_emplace(path, binaries_.size());
  if (added) {
    const std::string file = path.substr(path.rfind('/') + 1);
    const bool leads_to_other_code = file.starts_with("_ctypes.") || file.starts_with("_cffi_backend.");
    binaries_.push_back(
        {.path = path,
         .is_runtime = record::is_runtime(file) || leads_to_other_code,
         .is_package = absl::StrContains(path, "-packages/") || absl::StrContains(path, "/lib-dynload/")});
  }
  return known->second;
}

std::uint32_t CallTree::add_site(const trace::Site& site) {
  if (site == trace::Site{}) return 0;
  const auto [known, added] =
      sites_.try_emplace({site.function, site.file, site.line}, definitions_.sites.size() + 1);
  if (added) definitions_.sites.push_back(site);
  return known->second;
}

std::uint32_t CallTree::site_at(CodePlace place) {
  if (place.source != CodePlace::Source::binary) return place.number;
  const std::vector<Scope>& scopes = scopes_at(place, true);
  return scopes.empty() ? 0 : scopes.back().site;
}

const std::vector<CallTree::Scope>& CallTree::scopes_at(CodePlace place, bool with_last_line) {
  const auto [known, added] = scopes_.try_emplace({place.number, place.address, with_last_line});
  if (!added) return known->second;
  Binary& binary = binaries_[place.number];
  if (!binary.lines) binary.lines.emplace(binary.path);
  std::vector<SourceScope> found = binary.lines->find(place.address);
  if (!with_last_line && !found.empty()) found.back().site.line = 0;
  for (const SourceScope& scope : found) known->second.push_back({add_site(scope.site), scope.name});
  return known->second;
}

std::uint32_t CallTree::add_frame(std::uint32_t caller, std::uint32_t site) {
  const auto [known, added] = frames_.try_emplace({caller, site}, definitions_.frames.size() + 1);
  if (added) definitions_.frames.push_back({site, caller});
  return known->second;
}

PathEnd CallTree::extend(PathEnd path, CodePlace place, bool is_sample) {
  using enum SourceScope::Name;
  if (place.source == CodePlace::Source::unknown) return path;
  if (place.source == CodePlace::Source::script) {
    const bool is_importing =
        place.number == 0 || definitions_.sites[place.number - 1].file.starts_with("<frozen ");
    return {.frame = is_importing ? path.frame : add_frame(path.frame, place.number),
            .is_below_script = true};
  }
  const Binary& binary = binaries_[place.number];
  if (binary.is_runtime) return path;
  path.is_below_package |= path.is_below_script && binary.is_package;
  if (path.is_below_package) return path;
  for (const auto [site, name] : scopes_at(place, !is_sample)) {
    if (site == 0 || function_at(site).empty() || (name == offset && path.is_below_script)) continue;
    const trace::Frame outer = path.frame != 0 ? definitions_.frames[path.frame - 1] : trace::Frame{};
    const bool is_part_of_outer =
        name == of_enclosing_function && outer.site != 0 && function_at(outer.site) == function_at(site);
    path.frame = add_frame(is_part_of_outer ? outer.caller : path.frame, site);
  }
  return path;
}

}  // namespace foresim::collect
