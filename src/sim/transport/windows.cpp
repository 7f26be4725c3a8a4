#include "sim/transport/windows.hpp"

#include <algorithm>

namespace foresim::sim {

using platform::NodeId;

namespace {

constexpr std::uint64_t ethernet_frame = 1448;
constexpr double frames_after_slow_start = 16;
constexpr double growth = 1.0 / 20;
constexpr double windows_a_buffer = 3;
constexpr double largest_buffer = 4 << 20;
constexpr std::uint64_t largest_burst = 64 << 10;
// Bursts that meet in a switch take turns by the parcel, so this many are enough to share its link evenly.
constexpr std::uint64_t parcels_a_burst = 8;

}  // namespace

Windows::Windows(Hardware& hardware, Wire& wire)
    : engine_(hardware.engine),
      fabric_(*hardware.fabric),
      network_(hardware.platform.network),
      wire_(wire),
      is_exact_(hardware.sharing.is_exact()),
      frame_(network_.frame_payload == Bytes::max()
                 ? ethernet_frame
                 : std::min(network_.frame_payload.count(), largest_burst)),
      on_open_(engine_.handler<&Windows::open>(this)),
      on_left_(engine_.handler<&Windows::parcel_left, &Windows::fetch>(this, parcels_)),
      on_arrived_(engine_.handler<&Windows::parcel_arrived, &Windows::fetch>(this, parcels_)),
      on_acknowledged_(engine_.handler<&Windows::parcel_acknowledged, &Windows::fetch>(this, parcels_)),
      buffers_(engine_) {}

Slot Windows::add(NodeId from, NodeId to) {
  const platform::Link path = fabric_.path(from, to);
  const double round_trip = 2 * to_seconds(path.latency);
  const double fills_route = round_trip > 0 ? 2 * round_trip * path.bandwidth.bytes_per_second() : 0;
  const double frames = frames_after_slow_start * (1 + wire_.draw());
  sockets_.push_back(
      {from, to, std::max(frames * static_cast<double>(frame_), std::min(fills_route, largest_buffer))});
  return static_cast<Slot>(sockets_.size() - 1);
}

void Windows::open(Slot slot) {
  sockets_[slot].open = true;
  transmit(slot);
}

void Windows::write(Slot slot, Bytes bytes, Signal released, Signal arrived) {
  Socket& socket = sockets_[slot];
  buffers_.write(socket.buffer, std::max<std::uint64_t>(bytes.count(), 1), released, arrived);
  fill_buffer(socket);
  if (socket.open && (socket.left == socket.sent || bytes.count() >= largest_burst)) transmit(slot);
}

void Windows::fill_buffer(Socket& socket) {
  const auto room = static_cast<std::uint64_t>(std::min(windows_a_buffer * socket.window, largest_buffer));
  buffers_.take_up_to(socket.buffer, socket.acknowledged + room);
}

void Windows::transmit(Slot slot) {
  Socket& socket = sockets_[slot];
  const auto whole_frames = [&](std::uint64_t bytes) { return bytes - bytes % frame_; };
  const std::uint64_t window =
      whole_frames(static_cast<std::uint64_t>(std::min(socket.window, largest_buffer)));
  while (socket.sent < socket.buffer.written) {
    const std::uint64_t wanted =
        std::min(socket.buffer.written - socket.sent, whole_frames(std::min(window / 2, largest_burst)));
    const std::uint64_t room = window - std::min(window, socket.sent - socket.acknowledged);
    if (room < wanted) {
      socket.window_full_until = socket.sent;
      if (room < window / 3) return;
    }
    const std::uint64_t burst = room < wanted ? whole_frames(room) : wanted;
    if (socket.sent - socket.left > 2 * std::max(burst, frame_)) return;
    send_burst(slot, burst);
  }
}

// Where hundreds of sockets are busy, the middle of a long message goes in fewer parcels, for speed.
std::uint64_t Windows::largest_parcel(const Socket& socket, std::uint64_t burst) const {
  constexpr std::uint64_t many_sockets = 256;
  const std::uint64_t frames = burst / frame_;
  const double windows_left = static_cast<double>(socket.buffer.written - socket.sent) / socket.window;
  if (is_exact_ || busy_sockets_ <= many_sockets || windows_left <= 2)
    return std::max<std::uint64_t>(frames / parcels_a_burst, 2) * frame_;
  constexpr std::uint64_t parcels = parcels_a_burst / 2;
  return std::max<std::uint64_t>((frames + parcels - 1) / parcels, 2) * frame_;
}

void Windows::send_burst(Slot slot, std::uint64_t bytes) {
  Socket& socket = sockets_[slot];
  const std::uint64_t largest = largest_parcel(socket, bytes);
  if (socket.sent == socket.acknowledged) ++busy_sockets_;
  const double stretch = wire_.draw_stretch();
  // Less than a frame is acknowledged by the reply, or together with what follows it.
  const bool acknowledged = bytes > frame_;
  for (const std::uint64_t end = socket.sent + bytes; socket.sent < end;) {
    const std::uint64_t size = std::min(largest, end - socket.sent);
    socket.sent += size;
    const double framed = stretch * static_cast<double>(network_.framed(Bytes{size}).count());
    const Slot parcel = parcels_.add({slot, socket.sent, acknowledged ? framed : 0});
    wire_.send_data({socket.from}, {socket.to}, framed, Bytes{static_cast<std::uint64_t>(framed)},
                    on_left_(parcel), on_arrived_(parcel));
  }
}

void Windows::fetch(Slot slot) const { prefetch(&sockets_[parcels_[slot].socket], sizeof(Socket)); }

void Windows::parcel_left(Slot slot) {
  const Parcel parcel = parcels_[slot];
  sockets_[parcel.socket].left = parcel.end;
  transmit(parcel.socket);
}

void Windows::parcel_arrived(Slot slot) {
  const Parcel parcel = parcels_[slot];
  Socket& socket = sockets_[parcel.socket];
  wire_.acknowledge({socket.to}, {socket.from}, parcel.bytes_to_acknowledge, on_acknowledged_(slot));
  while (!socket.buffer.writes.empty() && buffers_[socket.buffer.writes.front()].end <= parcel.end)
    engine_.soon(buffers_.let_go(buffers_.pop(socket.buffer)));
}

void Windows::parcel_acknowledged(Slot slot) {
  const Parcel parcel = parcels_[slot];
  parcels_.release(slot);
  Socket& socket = sockets_[parcel.socket];
  if (parcel.end <= socket.window_full_until)
    socket.window += growth * static_cast<double>(parcel.end - socket.acknowledged);
  socket.acknowledged = parcel.end;
  if (socket.acknowledged == socket.sent) --busy_sockets_;
  fill_buffer(socket);
  transmit(parcel.socket);
}

}  // namespace foresim::sim
