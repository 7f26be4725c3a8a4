// TCP's congestion windows as Linux runs them where nothing is lost. On links that queue in order, they
// decide which bytes join a queue when, and so whose message arrives first. The rules have these names in its
// source:
//
// - Slow start ends after the window has reached 16 frames and before it has doubled again, or once it fills
//   the route (hystart_low_window). A full window then grows by a twentieth of what is acknowledged
//   (bictcp_update).
// - The send buffer holds three windows (tcp_sndbuf_expand), and at most 4 MiB (tcp_wmem).
// - Bytes join the node's queue in bursts of half a window, at most 64 KiB (tcp_cwnd_test), and only while
//   the socket has no more than twice that burst there (tcp_small_queue_check). So a short tail goes last.
// - A burst waits for a third of the window to be free (tcp_tso_should_defer), and a write waits while
//   earlier bytes stand in the queue (tcp_should_autocork).
#pragma once

#include <deque>

#include "sim/transport/send_buffers.hpp"
#include "sim/transport/wire.hpp"

namespace foresim::sim {

// A socket is one direction of a connection.
class Windows {
 public:
  Windows(Hardware& hardware, Wire& wire);
  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;

  Slot add(platform::NodeId from, platform::NodeId to);
  void write(Slot slot, Bytes bytes, Signal released, Signal arrived);
  // To be raised once for a new socket, when it may begin to send.
  Signal starter(Slot socket) const { return on_open_(socket); }

 private:
  struct Socket {
    platform::NodeId from = 0;
    platform::NodeId to = 0;
    double window = 0;
    SendBuffer buffer;  // of bytes without their frames
    std::uint64_t sent = 0;
    std::uint64_t left = 0;
    std::uint64_t acknowledged = 0;
    std::uint64_t window_full_until = 0;
    bool open = false;
  };

  struct Parcel {
    Slot socket = 0;
    std::uint64_t end = 0;
    double bytes_to_acknowledge = 0;
  };

  void open(Slot slot);
  void fill_buffer(Socket& socket);
  void transmit(Slot slot);
  std::uint64_t largest_parcel(const Socket& socket, std::uint64_t burst) const;
  void send_burst(Slot slot, std::uint64_t bytes);
  void fetch(Slot slot) const;
  void parcel_left(Slot slot);
  void parcel_arrived(Slot slot);
  void parcel_acknowledged(Slot slot);

  Engine& engine_;
  Fabric& fabric_;
  const platform::Network& network_;
  Wire& wire_;
  bool is_exact_;
  std::uint64_t frame_;
  std::uint64_t busy_sockets_ = 0;  // with bytes that are not acknowledged
  Pool<Parcel> parcels_;
  Handler on_open_;
  Handler on_left_;
  Handler on_arrived_;
  Handler on_acknowledged_;
  SendBuffers buffers_;
  std::deque<Socket> sockets_;
};

}  // namespace foresim::sim
