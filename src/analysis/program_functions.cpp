#include "analysis/program_functions.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace foresim::analysis {
namespace {

// Of all the computing, what a wrapper holds at most, and what is real work.
constexpr double most_in_a_wrapper = 0.02;
constexpr double least_real_work = 0.1;
// No real stack is deeper, and a made-up one must not take long.
constexpr int deepest_path = 1000;

std::string_view file_name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_script(const trace::Site& site) {
  const std::string_view file = file_name_in(site.file);
  return site.line != 0 && (file.ends_with(".py") || file.starts_with('<'));
}

bool is_in_library(const trace::Site& site) {
  const auto lies_in = [&](std::string_view folder) { return site.file.find(folder) != std::string::npos; };
  return site.function.starts_with("std::") || site.function.starts_with("__gnu_cxx::") ||
         std::ranges::any_of(std::array{"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
                                        "-packages/", "/lib/python3"},
                             lies_in);
}

std::string name_for(const trace::Site& site) {
  if (!is_script(site)) return plain_name(site.function);
  return fmt::format("{} ({}:{})", site.function, file_name_in(site.file), site.line);
}

}  // namespace

std::string plain_name(std::string_view function) {
  // An operator's own sign may be an angle bracket.
  const std::size_t end = std::min(function.find("operator"), function.size());
  if (function.starts_with('<')) return std::string(function);
  std::string name;
  int depth = 0;
  for (const char letter : function.substr(0, end)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= letter == '>' ? 1 : 0;
    if (depth < 0) break;
  }
  if (depth != 0) return std::string(function);
  if (const std::size_t blank = name.rfind(' ', name.find('('));
      function.ends_with('>') && blank != std::string::npos)
    name.erase(0, blank + 1);
  return name.append(function.substr(end));
}

ProgramFunctions::ProgramFunctions(const trace::Definitions& definitions) : definitions_(definitions) {
  name_frames();
  weigh();
  find_wrappers();
}

void ProgramFunctions::name_frames() {
  absl::flat_hash_map<std::string, FunctionId> ids{{"", no_function}};
  std::vector<std::optional<Frame>> of_sites(definitions_.sites.size() + 1);
  of_sites[0].emplace();
  for (const auto [site, caller] : definitions_.frames) {
    if (!of_sites[site]) {
      const trace::Site& place = definitions_.sites[site - 1];
      const auto [id, added] = ids.try_emplace(name_for(place), functions_.size());
      if (added) functions_.push_back({id->first});
      of_sites[site] = {.function = id->second, .is_library = is_in_library({id->first, place.file})};
    }
    Frame frame = *of_sites[site];
    const Frame& outer = frames_[caller];
    frame.charged = frame.is_library && outer.is_in_programs_own ? outer.charged : frame.function;
    frame.is_in_programs_own = outer.is_in_programs_own || !frame.is_library;
    int depth = 0;
    for (std::uint32_t each = caller; each != 0 && !frame.is_recursive && ++depth < deepest_path;
         each = caller_of(each))
      frame.is_recursive = function_of(each) == frame.function;
    frames_.push_back(frame);
  }
}

std::vector<double> ProgramFunctions::with_callees(const std::vector<double>& by_frame) const {
  std::vector<double> below = by_frame;
  std::vector<double> sums(size());
  for (auto frame = static_cast<std::uint32_t>(frames_.size() - 1); frame > 0; --frame) {
    below[caller_of(frame)] += below[frame];
    if (!frames_[frame].is_recursive) sums[function_of(frame)] += below[frame];
  }
  return sums;
}

void ProgramFunctions::weigh() {
  std::vector<double> counts(frames_.size());
  double total = 0;
  for (const trace::Profile& profile : definitions_.profiles) {
    for (const auto [frame, count] : profile) {
      counts[frame] += count;
      total += count;
    }
  }
  const std::vector<double> sums = with_callees(counts);
  for (FunctionId id = 1; id < size() && total > 0; ++id) functions_[id].share_below = sums[id] / total;
}

// A wrapper computes next to nothing. It either serves many functions, or is one line that several places
// use.
void ProgramFunctions::find_wrappers() {
  struct Uses {
    std::set<FunctionId> callers;
    std::set<std::uint32_t> calling_sites;
    std::set<std::uint32_t> lines;
  };
  std::vector<Uses> uses(size());
  for (std::uint32_t frame = 1; frame < frames_.size(); ++frame) {
    const std::uint32_t caller = caller_of(frame);
    if (caller == 0 || function_of(frame) == no_function || frames_[frame].is_recursive) continue;
    Uses& use = uses[function_of(frame)];
    use.callers.insert(function_of(caller));
    use.calling_sites.insert(site_of(caller));
    if (const std::uint32_t line = definitions_.sites[site_of(frame) - 1].line) use.lines.insert(line);
  }
  for (FunctionId id = 1; id < size(); ++id) {
    const Uses& use = uses[id];
    const bool is_known_to_serve_many = use.callers.size() >= 3 && !definitions_.profiles.empty();
    functions_[id].is_wrapper =
        share_below(id) < most_in_a_wrapper &&
        (is_known_to_serve_many || (use.calling_sites.size() >= 2 && use.lines.size() == 1));
  }
}

std::vector<ProgramFunctions::Share> ProgramFunctions::shares_in(std::uint32_t profile) const {
  std::map<FunctionId, double> counts;
  double total = 0;
  for (const auto [frame, count] : definitions_.profiles[profile - 1]) {
    counts[charged_for(frame)] += count;
    total += count;
  }
  std::vector<Share> shares;
  shares.reserve(counts.size());
  for (const auto& [function, count] : counts) shares.push_back({function, count / total});
  std::ranges::stable_sort(shares, std::greater{}, &Share::share);
  return shares;
}

ProgramFunctions::Naming ProgramFunctions::naming_of(std::uint32_t path) const {
  if (path == 0) return {};
  const auto is_library = [&](std::uint32_t frame) {
    return frames_[frame].is_library && frames_[frame].is_in_programs_own;
  };
  std::uint32_t named = path;
  for (int depth = 0; is_library(named) && ++depth < deepest_path;) named = caller_of(named);
  // Whatever a wrapper calls on the way is part of it.
  std::uint32_t frame = named;
  for (int depth = 0; caller_of(frame) != 0 && ++depth < deepest_path; frame = caller_of(frame)) {
    const Function& function = functions_[function_of(frame)];
    if (function.share_below >= most_in_a_wrapper || (frame != named && function_of(frame) == no_function))
      break;
    if (function.is_wrapper || (frame == named && is_library(frame))) named = caller_of(frame);
  }
  if (definitions_.profiles.empty())
    return {site_of(named), caller_of(named) != 0 ? site_of(caller_of(named)) : 0};
  frame = named;
  for (int depth = 0; frame != 0 && (is_library(frame) || share_below(function_of(frame)) < least_real_work);
       frame = caller_of(frame)) {
    if (++depth == deepest_path) break;
  }
  // Everything is called from the outermost.
  const bool is_worth_naming = frame != named && frame != 0 && caller_of(frame) != 0;
  return {site_of(named), is_worth_naming ? site_of(frame) : 0};
}

}  // namespace foresim::analysis
