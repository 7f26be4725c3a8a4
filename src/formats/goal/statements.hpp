// GOAL's text as statements. They need no line of their own, and comments are as in C++.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/lines.hpp"
#include "trace/call.hpp"

namespace foresim::formats::goal {

struct Task {
  enum class Type : std::uint8_t { send, receive, calc };

  Type type = Type::calc;
  trace::Rank peer = 0;
  std::int32_t tag = 0;
  std::uint32_t cpu = 0;
  std::uint32_t nic = 0;
  std::uint64_t amount = 0;  // bytes, or nanoseconds

  // Schedgen gives the messages of collectives tags from a million, below the communicator in the high byte.
  bool is_of_collective() const { return tag != trace::any_tag && (tag & 0xffffff) >= 1000000; }
  // As in MPI, a receive of any tag must not take a collective's message.
  trace::CommunicatorId communicator() const { return is_of_collective() ? trace::world + 1 : trace::world; }
};

struct Statement {
  enum class Type : std::uint8_t { open_rank, close_rank, task, requires_end, requires_start };

  Type type = Type::task;
  trace::Rank rank = 0;
  Task task;
  std::string label;  // of a task, if it has one, or of the one that requires another
  std::string prerequisite;
};

class Statements {
 public:
  explicit Statements(const std::string& path);

  trace::Rank ranks() const { return ranks_; }
  const Lines& lines() const { return lines_; }
  // Null at the end.
  const Statement* next();

 private:
  bool find_token();
  std::string_view token();
  bool take(std::string_view keyword);
  std::uint64_t number(std::string_view word, std::uint64_t most, const char* what) const;
  void read_in_rank(std::string_view first);
  void read_task(Task::Type type);

  StreamedText text_;
  Lines lines_{text_};
  std::string_view rest_;  // of the line
  bool in_comment_ = false;
  bool in_rank_ = false;
  trace::Rank ranks_ = 0;
  Statement statement_;
};

}  // namespace foresim::formats::goal
