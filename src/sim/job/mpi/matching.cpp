#include "sim/job/mpi/matching.hpp"

#include <algorithm>

namespace foresim::sim {

using trace::Envelope;
using trace::Side;

namespace {

bool in_program_lane(const Envelope& envelope) { return envelope.context % 4 == 0; }

}  // namespace

[[gnu::noinline]] Slot Matching::add_message_among_wildcards(Slot message) {
  const Envelope envelope = messages_[message].envelope;
  if (const Slot receive = take_wildcard(envelope); receive != no_slot) return receive;
  const Slot receive = channels_.match_or_queue(envelope, Side::send, message);
  if (receive == no_slot) list(message);
  return receive;
}

[[gnu::noinline]] Slot Matching::add_any_receive(const Envelope& wanted, Slot receive) {
  const Slot first = peek(wanted);
  if (first == no_slot) {
    if (is_wildcard(wanted)) {
      wildcards_[wanted.destination].push_back({wanted, receive, next_turn_++});
      return no_slot;
    }
    if (!wildcards_.empty()) turns_[receive] = next_turn_++;
    return channels_.match_or_queue(wanted, Side::receive, receive);
  }
  unlist(first);
  if (messages_[first].marks.has_backlog) return advance_backlog(first);
  return channels_.match_or_queue(messages_[first].envelope, Side::receive, receive);
}

[[gnu::noinline]] Slot Matching::peek(const Envelope& wanted) {
  if (!is_wildcard(wanted)) return channels_.oldest(wanted, Side::send);
  if (!in_order_) {
    in_order_.emplace();
    for (Slot message = 0; message < messages_.size(); ++message) {
      if (!messages_[message].marks.matched) list(message);
    }
  }
  for (auto turn = in_order_->lower_bound({wanted.destination, Duration::min(), 0, 0, 0});
       turn != in_order_->end() && std::get<0>(*turn) == wanted.destination; ++turn) {
    if (const Slot message = std::get<4>(*turn); accepts(wanted, messages_[message].envelope))
      return channels_.oldest(messages_[message].envelope, Side::send);
  }
  return no_slot;
}

std::uint64_t Matching::unmatched() const {
  std::uint64_t count = channels_.unmatched() + set_aside_;
  for (const auto& [rank, waiting] : wildcards_) count += waiting.size();
  return count;
}

// The first wildcard receive that accepts the message, unless an exact one was posted before it.
Slot Matching::take_wildcard(const Envelope& envelope) {
  const auto found = wildcards_.find(envelope.destination);
  if (found == wildcards_.end()) return no_slot;
  std::vector<Wildcard>& waiting = found->second;
  const auto first =
      std::ranges::find_if(waiting, [&](const Wildcard& w) { return accepts(w.wanted, envelope); });
  if (first == waiting.end()) return no_slot;
  if (const Slot exact = channels_.oldest(envelope, Side::receive); exact != no_slot) {
    const auto turn = turns_.find(exact);
    if (turn == turns_.end() || turn->second < first->turn) return no_slot;
  }
  const Slot receive = first->receive;
  waiting.erase(first);
  if (waiting.empty()) wildcards_.erase(found);
  if (wildcards_.empty()) turns_.clear();
  return receive;
}

[[gnu::noinline]] void Matching::set_aside_followers(Envelope envelope) {
  const Slot first = channels_.oldest(envelope, Side::send);
  if (!messages_[first].announced) return;
  const auto only_waits = [&](Slot slot) {
    return messages_[slot].announced && !messages_[slot].sender.done;
  };
  for (Slot next = 0; (next = channels_.take_second(envelope, only_waits)) != no_slot; ++set_aside_) {
    messages_[first].marks.has_backlog = true;
    backlogs_[first].push(messages_[next]);
    unlist(next);
    messages_[next].marks.matched = true;  // as all in the pool's free slots are
    messages_.release(next);
  }
}

// Returns a copy of the first message, whose place in the channel the next one takes.
Slot Matching::advance_backlog(Slot first) {
  const Slot copy = messages_.reuse();
  Message& message = messages_[first];
  messages_[copy] = message;
  const auto backlog = backlogs_.find(first);
  backlog->second.pop(message);
  --set_aside_;
  message.sender = {};
  message.marks = {.has_backlog = !backlog->second.empty()};
  if (!message.marks.has_backlog) backlogs_.erase(backlog);
  list(first);
  return copy;
}

Matching::Turn Matching::turn_of(Slot message) const {
  const Message& sent = messages_[message];
  return {sent.envelope.destination, sent.posted.start, sent.envelope.source, sent.posted.order, message};
}

void Matching::list(Slot message) {
  if (in_order_ && in_program_lane(messages_[message].envelope)) in_order_->insert(turn_of(message));
}

void Matching::unlist(Slot message) {
  if (in_order_) in_order_->erase(turn_of(message));
}

}  // namespace foresim::sim
