// What the probe measured: for each experiment's name, a value for each argument. Of one that it
// measured several times, the median.
#pragma once

#include <istream>
#include <map>
#include <sstream>
#include <string>

#include "containers/median.hpp"

namespace foresim::calibrate {

using Series = std::map<double, double>;

class Measurements {
 public:
  explicit Measurements(std::istream& lines) {
    std::map<std::pair<std::string, double>, std::vector<double>> values;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string name;
      double argument = 0;
      if (double value = 0; words >> name >> argument >> value) {
        values[{name, argument}].push_back(value);
      } else if (line.starts_with(name + " = ")) {
        texts_[name] = line.substr(name.size() + 3);
      }
    }
    for (const auto& [key, repeats] : values) series_[key.first][key.second] = median(repeats);
  }

  bool has(const std::string& name) const { return series_.contains(name); }

  // Of the things that are no numbers, such as "library"; empty if it was not reported.
  std::string text(const std::string& name) const { return texts_.contains(name) ? texts_.at(name) : ""; }

  // Empty if the experiment did not run.
  Series series(const std::string& name) const { return has(name) ? series_.at(name) : Series{}; }

  // The value for the least argument.
  double value(const std::string& name) const { return series_.at(name).begin()->second; }
  // The largest argument and its value.
  std::pair<double, double> last(const std::string& name) const { return *series_.at(name).rbegin(); }

  int ranks() const { return static_cast<int>(series_.at("host").size()); }
  int hosts() const {
    double highest = 0;
    for (const auto& [rank, host] : series_.at("host")) highest = std::max(highest, host);
    return static_cast<int>(highest) + 1;
  }
  int ranks_on_first_host() const {
    int count = 0;
    for (const auto& [rank, host] : series_.at("host")) count += host == 0 ? 1 : 0;
    return count;
  }

 private:
  std::map<std::string, Series> series_;
  std::map<std::string, std::string> texts_;
};

}  // namespace foresim::calibrate
