#include "analysis/phrases.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <cmath>

#include "analysis/program_functions.hpp"

namespace foresim::analysis {
namespace {

std::string place_text(std::string_view word, const trace::Site& place) {
  std::string text = place.function.empty() ? "" : fmt::format("{} {}", word, plain_name(place.function));
  if (place.file.empty()) return text;
  const std::string file = place.file.substr(place.file.rfind('/') + 1);
  return place.line == 0 ? fmt::format("{} ({})", text, file)
                         : fmt::format("{} ({}:{})", text, file, place.line);
}

}  // namespace

std::string describe_briefly(const CallSite& site) {
  std::string text = site.function.name;
  if (site.function.kind == trace::Kind::region)
    text = fmt::format("the {} of \"{}\"", site.ends_region ? "end" : "start", text);
  return text + place_text(" in", site.named_place != trace::Site{} ? site.named_place : site.place);
}

std::string describe(const CallSite& site) {
  return describe_briefly(site) + (site.caller.function.empty() ? "" : place_text(" under", site.caller));
}

std::string work_leading_to(const CallSite& site) {
  if (!site.ends_region) return "before " + describe(site);
  const std::string whole = describe(site);
  return "in" + whole.substr(std::string_view("the end of").size());
}

std::string computing_at(const CallSite& site) {
  const auto& [function, share] = site.work;
  if (share < 0.4 || site.ends_region) return work_leading_to(site);
  return fmt::format("in {}{}, before {}", function, share < 0.8 ? " and others" : "",
                     describe_briefly(site));
}

std::string name_ranks(const std::vector<trace::Rank>& rising) {
  constexpr std::size_t most_pieces = 4;
  std::vector<std::string> pieces;
  for (std::size_t first = 0, last = 0; first < rising.size(); first = ++last) {
    while (last + 1 < rising.size() && rising[last + 1] == rising[last] + 1) ++last;
    if (last == first + 1) last = first;
    pieces.push_back(last == first ? std::to_string(rising[first])
                                   : fmt::format("{}-{}", rising[first], rising[last]));
    if (pieces.size() > most_pieces) return count_of(static_cast<double>(rising.size()), "rank");
  }
  std::string text = rising.size() == 1 ? "rank " : "ranks ";
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) text += i + 1 == pieces.size() ? " and " : ", ";
    text += pieces[i];
  }
  return text;
}

std::string times_as_fast(double factor) {
  return factor == 2 ? "twice as fast" : fmt::format("{:g} times as fast", factor);
}

std::string percent(double fraction) {
  const bool fine = std::abs(fraction) < 0.0995 || (fraction > 0.99 && fraction < 1);
  return fmt::format("{:.{}f}%", 100 * fraction, fine ? 1 : 0);
}

std::string count_of(double count, std::string_view noun) {
  const long long whole = std::llrint(count);
  return fmt::format("{} {}{}", fmt::group_digits(whole), noun, whole == 1 ? "" : "s");
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = absl::ascii_toupper(static_cast<unsigned char>(text[0]));
  return text;
}

}  // namespace foresim::analysis
