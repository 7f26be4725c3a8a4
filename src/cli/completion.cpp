#include "cli/completion.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/parameters.hpp"
#include "generate/workload.hpp"
#include "platform/load.hpp"

namespace foresim::cli {
namespace {

struct Offer {
  std::string by_the_shell = "nothing";
  std::vector<std::pair<std::string, std::string>> words;
};

Offer offer_commands() {
  Offer offer{.words = {{"--help", "List the commands"}, {"--version", "Print the version"}}};
  for (const CommandEntry& entry : commands()) offer.words.emplace_back(entry.name, entry.summary);
  return offer;
}

Offer offer_options(const std::vector<Parameter>& parameters) {
  Offer offer{.words = {{"--help", "Describe this command"}}};
  for (const Parameter& parameter : parameters) {
    if (parameter.is_option()) offer.words.emplace_back(parameter.names.back(), parameter.help);
    if (parameter.is_job()) offer.words.emplace_back("--", parameter.help);
  }
  return offer;
}

// A value's name in the help tells its kind.
Offer offer_values(const Parameter& parameter) {
  const std::string& kind = parameter.is_option() ? parameter.value_name : parameter.names.front();
  Offer offer;
  if (kind == "PLATFORM") {
    for (const auto& preset : platform::presets()) offer.words.emplace_back(preset.origin, "A preset");
  }
  if (kind == "PATTERN") {
    for (const auto name : absl::StrSplit(generate::pattern_names(), ", "))
      offer.words.emplace_back(name, "A workload");
  }
  const std::set<std::string> of_files{"FILE", "IN", "OUT", "PLATFORM", "REPORT", "TRACE"};
  if (of_files.contains(kind.substr(0, kind.find('.')))) offer.by_the_shell = "files";
  if (kind == "DIR" || kind == "PARTS") offer.by_the_shell = "folders";
  if (parameter.is_job()) offer.by_the_shell = "job";
  return offer;
}

const Parameter* option_with_value(const std::vector<Parameter>& parameters, const std::string& word) {
  const auto found = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
    return parameter.is_option() && parameter.takes_value && std::ranges::count(parameter.names, word) > 0;
  });
  return found == parameters.end() ? nullptr : &*found;
}

Offer offer_after(const std::vector<std::string>& earlier, const std::string& begun) {
  if (earlier.empty()) return offer_commands();
  const auto entry = std::ranges::find(commands(), earlier.front(), &CommandEntry::name);
  if (entry == commands().end()) return {};
  const std::vector<Parameter> parameters = parameters_of(*entry);

  const Parameter* awaited = nullptr;
  std::size_t positionals = 0;
  bool options_ended = false;
  for (auto word = earlier.begin() + 1; word != earlier.end(); ++word) {
    if (std::exchange(awaited, nullptr) != nullptr) continue;
    if (options_ended || !word->starts_with('-')) {
      ++positionals;
    } else {
      awaited = option_with_value(parameters, *word);
      options_ended = *word == "--";
    }
  }
  if (awaited != nullptr) return offer_values(*awaited);
  for (const Parameter& parameter : parameters) {
    if (parameter.is_option() || (!options_ended && (parameter.is_job() || begun.starts_with('-')))) continue;
    if (parameter.repeats || positionals-- == 0) return offer_values(parameter);
  }
  return offer_options(parameters);
}

}  // namespace

std::string completions_for(std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string begun = words.back();
  words.pop_back();
  const Offer offer = offer_after(words, begun);
  std::string answer = offer.by_the_shell + "\n";
  for (const auto& [word, meaning] : offer.words) {
    if (word.starts_with(begun))
      answer += fmt::format("{}\t{}\n", word, meaning.substr(0, meaning.find('\n')));
  }
  return answer;
}

}  // namespace foresim::cli
