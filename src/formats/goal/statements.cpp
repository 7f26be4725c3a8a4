#include "formats/goal/statements.hpp"

#include "formats/words.hpp"
#include "trace/definitions.hpp"

namespace foresim::formats::goal {
namespace {

constexpr std::uint64_t longest_calc = trace::max_time / std::chrono::nanoseconds{1};

bool is_letter(char letter) {
  const bool beyond_ascii = (letter & 0x80) != 0;
  return beyond_ascii || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool is_in_word(char letter) {
  return is_letter(letter) || (letter >= '0' && letter <= '9') || letter == '_' || letter == '-' ||
         letter == '.';
}

// In any letter case.
bool is(std::string_view word, std::string_view keyword) {
  return std::ranges::equal(word, keyword, [](char a, char b) { return (a | 0x20) == (b | 0x20); });
}

std::optional<Task::Type> task_type(std::string_view word) {
  if (is(word, "send")) return Task::Type::send;
  if (is(word, "recv")) return Task::Type::receive;
  return is(word, "calc") ? std::optional(Task::Type::calc) : std::nullopt;
}

}  // namespace

Statements::Statements(const std::string& path) : text_(path) {
  if (!is(token(), "num_ranks")) lines_.refuse(R"(a GOAL schedule begins as in "num_ranks 4")");
  ranks_ = static_cast<trace::Rank>(number(token(), trace::max_ranks, "a number of ranks"));
  if (ranks_ == 0) lines_.refuse("a schedule needs at least one rank");
}

const Statement* Statements::next() {
  const std::string_view first = token();
  if (in_rank_) {
    read_in_rank(first);
    return &statement_;
  }
  if (first.empty()) return nullptr;
  if (!is(first, "rank"))
    lines_.refuse(R"({} is outside a rank's block, which opens as in "rank 0 {{")", shown(first));
  statement_.type = Statement::Type::open_rank;
  statement_.rank = static_cast<trace::Rank>(number(token(), ranks_ - 1, "a rank"));
  if (token() != "{") lines_.refuse("a {{ must follow the rank's number");
  in_rank_ = true;
  return &statement_;
}

void Statements::read_in_rank(std::string_view first) {
  if (first.empty()) lines_.refuse("the file ends before the }} of rank {}", statement_.rank);
  if (first == "}") {
    statement_.type = Statement::Type::close_rank;
    in_rank_ = false;
    return;
  }
  statement_.label = first;
  const std::optional<Task::Type> unlabelled = task_type(first);
  if (unlabelled && !trimmed(rest_).starts_with(':') && trimmed(rest_).find_first_of("iIrR") != 0) {
    statement_.label.clear();
    return read_task(*unlabelled);
  }
  if (is_letter(first.front()) && take(":")) {
    const std::string_view word = token();
    const std::optional<Task::Type> type = task_type(word);
    if (!type) lines_.refuse("{} is none of send, recv and calc", shown(word));
    return read_task(*type);
  }
  const bool of_end = take("requires");
  if (!of_end && !take("irequires")) {
    lines_.refuse(R"({} begins no statement; one reads like "l1: send 8b to 1" or "l2 requires l1")",
                  shown(statement_.label));
  }
  statement_.type = of_end ? Statement::Type::requires_end : Statement::Type::requires_start;
  statement_.prerequisite = token();
}

void Statements::read_task(Task::Type type) {
  statement_.type = Statement::Type::task;
  Task& task = statement_.task = {.type = type};
  if (type == Task::Type::calc) {
    task.amount = number(token(), longest_calc, "a whole number of nanoseconds");
  } else {
    const bool receives = type == Task::Type::receive;
    std::string_view size = token();
    if (size.ends_with('b') || size.ends_with('B')) size.remove_suffix(1);
    task.amount = number(size, trace::max_bytes.count(), "a size in bytes");
    take("b");
    if (!take(receives ? "from" : "to")) lines_.refuse(R"(write as in "send 8b to 1" or "recv 8b from 0")");
    task.peer = receives && take("-1") ? trace::any_rank
                                       : static_cast<trace::Rank>(number(token(), ranks_ - 1, "a rank"));
    if (take("tag")) {
      task.tag = receives && take("-1")
                     ? trace::any_tag
                     : static_cast<std::int32_t>(number(token(), UINT32_MAX, "a tag") & INT32_MAX);
    }
  }
  if (take("cpu")) task.cpu = number(token(), UINT32_MAX, "a CPU");
  if (take("nic")) task.nic = number(token(), UINT32_MAX, "a network card");
}

bool Statements::find_token() {
  while (true) {
    if (in_comment_) {
      const std::size_t end = rest_.find("*/");
      in_comment_ = end == std::string_view::npos;
      rest_.remove_prefix(in_comment_ ? rest_.size() : end + 2);
    }
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    if (rest_.starts_with("/*")) {
      in_comment_ = true;
      rest_.remove_prefix(2);
    } else if (!rest_.empty() && !rest_.starts_with("//") && !rest_.starts_with('#')) {
      return true;
    } else if (!lines_.next(rest_)) {
      rest_ = {};
      return false;
    }
  }
}

// Empty at the end of the file.
std::string_view Statements::token() {
  if (!find_token()) return {};
  const std::size_t length = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
  const std::string_view word = rest_.substr(0, std::max<std::size_t>(length, 1));
  rest_.remove_prefix(word.size());
  return word;
}

// Looks only in this line, so that a message names the statement's own.
bool Statements::take(std::string_view keyword) {
  while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
  if (!is(rest_.substr(0, keyword.size()), keyword)) return false;
  if (keyword != ":" && rest_.size() > keyword.size() && is_in_word(rest_[keyword.size()])) return false;
  rest_.remove_prefix(keyword.size());
  return true;
}

std::uint64_t Statements::number(std::string_view word, std::uint64_t most, const char* what) const {
  const std::optional<std::uint64_t> value = to_number<std::uint64_t>(word);
  if (!value || *value > most) lines_.refuse("{} is not {} from 0 to {}", shown(word), what, most);
  return *value;
}

}  // namespace foresim::formats::goal
