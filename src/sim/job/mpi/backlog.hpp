// A queue of messages with one envelope that have arrived, and whose senders have gone on. A sender that runs
// ahead leaves millions, much alike. So only how each breaks with the trend of the two before is stored, in a
// few bytes, and a run of messages that keep to it takes none.
#pragma once

#include <array>
#include <string>

#include "sim/job/mpi/message.hpp"
#include "trace/varint.hpp"

namespace foresim::sim {

class Backlog {
 public:
  bool empty() const { return size_ == 0; }

  void push(const Message& message) {
    const Fields fields{static_cast<std::uint64_t>(message.posted.start.count()), message.posted.order,
                        message.bytes.count(), static_cast<std::uint64_t>(message.protocol)};
    const Fields expected = back_.next();
    back_.follow(fields);
    ++size_;
    if (fields == expected) {
      ++run_at_back_;
      return;
    }
    std::uint64_t mask = 0;
    for (std::size_t field = 0; field < fields.size(); ++field)
      mask |= std::uint64_t{fields[field] != expected[field]} << field;
    put(std::exchange(run_at_back_, 0) << fields.size() | mask);
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (fields[field] != expected[field])
        put(trace::zigzag(static_cast<std::int64_t>(fields[field] - expected[field])));
    }
  }

  // Overwrites what differs between such messages.
  void pop(Message& message) {
    Fields fields = front_.next();
    if (mask_at_front_ == 0 && read_ < bytes_.size()) {
      const std::uint64_t head = take();
      run_at_front_ = head >> fields.size();
      mask_at_front_ = head % (1U << fields.size());
    }
    if (mask_at_front_ == 0) {
      --run_at_back_;
    } else if (run_at_front_ > 0) {
      --run_at_front_;
    } else {
      for (std::size_t field = 0; field < fields.size(); ++field) {
        if ((mask_at_front_ >> field & 1U) != 0)
          fields[field] += static_cast<std::uint64_t>(trace::unzigzag(take()));
      }
      mask_at_front_ = 0;
    }
    if (2 * read_ > bytes_.size()) bytes_.erase(0, std::exchange(read_, 0));
    front_.follow(fields);
    --size_;
    message.posted.start = Duration{static_cast<std::int64_t>(fields[0])};
    message.posted.order = fields[1];
    message.bytes = Bytes{fields[2]};
    message.protocol = static_cast<Protocol>(fields[3]);
  }

 private:
  using Fields = std::array<std::uint64_t, 4>;

  struct Trend {
    Fields last{};
    Fields before{};

    Fields next() const { return {2 * last[0] - before[0], 2 * last[1] - before[1], last[2], last[3]}; }
    void follow(const Fields& fields) { before = std::exchange(last, fields); }
  };

  void put(std::uint64_t number) {
    std::array<char, trace::max_varint_size> buffer{};
    bytes_.append(buffer.data(), trace::put_varint(buffer.data(), number));
  }

  std::uint64_t take() {
    std::string_view unread = std::string_view(bytes_).substr(read_);
    const std::uint64_t number = trace::take_varint(unread);
    read_ = bytes_.size() - unread.size();
    return number;
  }

  // For each message that breaks the trend: how many kept to it before, which fields break it, and by how
  // much.
  std::string bytes_;
  std::size_t read_ = 0;
  std::uint64_t size_ = 0;
  Trend front_;
  Trend back_;
  std::uint64_t run_at_front_ = 0;
  std::uint64_t mask_at_front_ = 0;
  std::uint64_t run_at_back_ = 0;
};

}  // namespace foresim::sim
