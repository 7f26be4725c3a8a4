#include "platform/rank_map.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "errors/input_error.hpp"
#include "platform/text_file.hpp"
#include "units/typed_text.hpp"

namespace foresim::platform {
namespace {

constexpr NodeId unplaced = UINT32_MAX;

// Spreadsheets separate and quote cells in several ways.
std::vector<std::string> cells_of(std::string_view line) {
  const std::string before_comment = lower_case(line.substr(0, line.find('#')));
  std::vector<std::string> cells;
  for (const auto cell : absl::StrSplit(before_comment, absl::ByAnyChar(" \t,;\""), absl::SkipEmpty())) {
    cells.emplace_back(cell);
    if (cells.size() == 3) break;
  }
  return cells;
}

class MapLines {
 public:
  MapLines(const std::string& path, std::uint32_t ranks, NodeId nodes)
      : path_(path), nodes_(nodes), node_of_rank_(ranks, unplaced) {}

  void add(std::string_view line) {
    ++line_;
    const std::vector<std::string> cells = cells_of(line);
    if (cells.empty() || (columns_ == 0 && read_header(cells))) return;
    if (columns_ == 0) columns_ = cells.size();
    if (cells.size() != columns_ || columns_ > 2)
      refuse("write every line as a node, or every line as a rank and its node");
    const std::uint32_t rank = columns_ == 1 ? rows_++ : number(cells[node_first_ ? 1 : 0], "rank");
    const NodeId node = number(node_first_ ? cells.front() : cells.back(), "node");
    if (node >= nodes_)
      refuse(fmt::format("there is no node {}; the cluster's are 0 to {}", node, nodes_ - 1));
    if (rank >= node_of_rank_.size()) return;
    if (node_of_rank_[rank] != unplaced)
      refuse(fmt::format("rank {} has a node already; keep one line for it", rank));
    node_of_rank_[rank] = node;
  }

  std::vector<NodeId> finish() {
    const auto missing = std::ranges::find(node_of_rank_, unplaced);
    if (missing != node_of_rank_.end()) {
      throw InputError("{}: rank {} has no node; give a line to each of the {} ranks, which count from 0",
                       path_, missing - node_of_rank_.begin(), node_of_rank_.size());
    }
    return std::move(node_of_rank_);
  }

 private:
  bool read_header(const std::vector<std::string>& cells) {
    if (!std::ranges::all_of(cells, [](const std::string& cell) { return cell == "rank" || cell == "node"; }))
      return false;
    node_first_ = cells.front() == "node";
    return true;
  }

  std::uint32_t number(std::string_view cell, std::string_view noun) const {
    const std::string_view digits = cell.substr(cell.starts_with(noun) ? noun.size() : 0);
    double value = 0;  // NumPy and spreadsheets write whole numbers with decimals
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end() || value < 0 || value >= unplaced ||
        value != std::floor(value)) {
      refuse(fmt::format("\"{}\" is not a {}; give its number, counting from 0", cell.substr(0, 40), noun));
    }
    return static_cast<std::uint32_t>(value);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{}:{}: {}", path_, line_, cause);
  }

  const std::string& path_;
  NodeId nodes_;
  std::vector<NodeId> node_of_rank_;
  std::size_t line_ = 0;
  std::size_t columns_ = 0;
  std::uint32_t rows_ = 0;
  bool node_first_ = false;
};

}  // namespace

std::vector<NodeId> read_rank_map(const std::string& path, std::uint32_t ranks, NodeId nodes) {
  const std::string text = read_text(path, "map file");
  MapLines lines(path, ranks, nodes);
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    lines.add(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return lines.finish();
}

}  // namespace foresim::platform
