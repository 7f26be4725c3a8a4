#include "calibrate/message_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "calibrate/benchmarks/typical_figures.hpp"
#include "calibrate/host_layout.hpp"
#include "calibrate/rehearsal.hpp"
#include "containers/median.hpp"

namespace foresim::calibrate {
namespace {

// A larger message is never quicker, so a time above a later one was disturbed.
Series round_trips(const Measurements& measured, const std::string& scope) {
  Series times = measured.series(scope + ".round_trip");
  double least = INFINITY;
  std::for_each(times.rbegin(), times.rend(),
                [&](auto& point) { point.second = least = std::min(least, point.second); });
  return times;
}

struct EmptyMessage {
  double send = 0;
  double receive = 0;
  double flight = 0;
};

// A receiver can begin before the sender's call is over, and then a round trip is shorter than its four
// overheads. The model has no such overlap, so they are scaled to lie between a one-way trip and an exchange.
EmptyMessage fit_empty_message(const Measurements& measured, const std::string& scope) {
  const double one_way =
      std::min(measured.value(scope + ".steady_round_trip"), round_trips(measured, scope).begin()->second) /
      2;
  EmptyMessage empty{measured.value(scope + ".sending"), measured.value(scope + ".receiving")};
  const double overheads = empty.send + empty.receive;
  if (overheads <= one_way) return {empty.send, empty.receive, one_way - overheads};
  const double scale =
      (one_way + std::clamp(measured.value(scope + ".exchange"), one_way, overheads)) / 2 / overheads;
  return {empty.send * scale, empty.receive * scale};
}

void set_protocol(const Measurements& measured, const std::string& scope, const EmptyMessage& empty,
                  PlatformFile& file) {
  const std::string section = scope == "network" ? "mpi" : scope;
  if (const double limit = measured.value(scope + ".eager_limit"); limit > 0) {
    file.set_bytes(section + ".eager_limit", limit, "the largest send that ends before its receive begins");
  } else {
    file.set_text(section + ".eager_limit", "unlimited", "no send of up to 1 MiB waited for its receive");
  }
  if (const Series lower = measured.series(scope + ".nonblocking_eager_limit");
      !lower.empty() && lower.at(0) != measured.value(scope + ".eager_limit"))
    file.set_bytes(section + ".nonblocking_eager_limit", lower.at(0), "the same for MPI_Isend");
  // One key serves both scopes, and the network's protocol counts for more.
  const bool decides = scope == "network" || measured.hosts() == 1;
  if (decides && measured.has(scope + ".receiver_reads")) {
    const bool reads = measured.value(scope + ".receiver_reads") > 0.5;
    file.set_text("mpi.rendezvous", reads ? "read" : "handshake",
                  fmt::format("a longer message {} while its sender computes", reads ? "arrives" : "waits"));
  }
  file.set_seconds(section + ".send_overhead", empty.send, "sending an empty message");
  file.set_seconds(section + ".receive_overhead", empty.receive, "receiving one that has arrived");
}

void fit_delays(const Measurements& measured, const std::string& scope, PlatformFile& file) {
  // Shared memory's round trips are the medians of thousands.
  const bool remote = scope == "network";
  const double noise = remote ? 0.1 : 0.02;
  const std::string text = file.text();
  platform::SizeCurve delays;
  bool any = false;
  const Series times = round_trips(measured, scope);
  // What an empty message misses by is the same at every size, and no delay. On a network that is the pause
  // before each round trip, which leaves caches cold; inside a node, overheads that are also fitted to
  // exchanges.
  const double missed = times.begin()->second - rehearse(text, measured, scope + ".round_trip", 0);
  const double common = remote ? std::max(missed, 0.0) : missed;
  for (const auto& [size, time] : times) {
    const double extra = time - common - rehearse(text, measured, scope + ".round_trip", size);
    const bool counts = size > 0 && extra > noise * time;
    delays.points.push_back({Bytes{static_cast<std::uint64_t>(size)}, from_seconds(counts ? extra : 0)});
    any = any || counts;
  }
  if (any)
    file.set_delays(scope + ".delays", delays, "What a message of each size takes beyond the keys above.");
}

// The wire's view of a message.
struct Wire {
  double header = 0;
  double frame_payload = INFINITY;
  double frame_overhead = 0;
  double rate = 0;

  double bytes(double payload) const {
    return payload + header + frame_overhead * std::ceil((payload + header) / frame_payload);
  }
};

Wire fit_wire(const Measurements& measured, const Series& times, bool tcp, PlatformFile& file) {
  const double payload_rate = streaming_rate(times);
  if (!tcp) {
    file.set_rate("network.bandwidth", payload_rate, "of large messages");
    return {.rate = payload_rate};
  }
  Wire wire{.header = 22, .frame_payload = 1448, .frame_overhead = 90};
  // No round trip is shorter than an empty message's time on the wire. Where even that bound gives less than
  // Ethernet's overhead, the link's rate is what holds the round trips back.
  const double steady = measured.value("network.steady_round_trip");
  const double payload_in_that_time = steady * payload_rate;
  const double overhead =
      (payload_in_that_time - wire.header) / (1 - payload_in_that_time / wire.frame_payload);
  const bool seen = overhead > 0 && overhead < wire.frame_overhead;
  if (seen) wire.frame_overhead = std::round(overhead);
  wire.rate = payload_rate * (1 + wire.frame_overhead / wire.frame_payload);
  file.set_rate("network.bandwidth", wire.rate,
                fmt::format("large messages get {:.2f} Mbit/s of it", payload_rate * 8e-6));
  file.set_bytes("network.frame_payload", wire.frame_payload, "assumed: TCP in 1500-byte packets");
  file.set_bytes("network.frame_overhead", wire.frame_overhead,
                 seen ? "from the rate of empty messages" : "assumed: TCP, IP and Ethernet");
  file.set_bytes("mpi.header", wire.header, "assumed: as in Open MPI");
  return wire;
}

// How many bytes of an eager message cross a rested link in no time. Less than a message's own time is noise.
double fit_burst(const Series& times, const Wire& wire, double eager_limit) {
  const double empty = times.begin()->second;
  double burst = 0;
  for (const auto& [size, time] : times) {
    if (size <= eager_limit) burst = std::max(burst, wire.bytes(size) - (time - empty) * wire.rate);
  }
  return burst > empty * wire.rate ? burst : 0;
}

void fit_shape(const Measurements& measured, const Wire& wire, PlatformFile& file) {
  if (measured.has("network.far_pairs")) {
    const auto [size, far] = measured.last("network.far_pairs");
    const double across = std::floor(measured.hosts() / 2.0) * wire.bytes(size) / far;
    if (far > 1.4 * measured.value("network.near_pairs")) {
      file.set_text("network.topology", "racks",
                    "traffic between the halves of the hosts is slower than within them");
      file.set("network.nodes_per_switch", std::to_string((measured.hosts() + 1) / 2), "");
      file.set_rate("network.switch_bandwidth", across, "of all pairs across the halves");
      file.set_seconds("network.switch_latency", 0, "");
      return;
    }
  }
  file.set_text(
      "network.topology", "star",
      measured.has("network.far_pairs") ? "no bottleneck between the halves of the hosts" : "assumed");
}

// Where all pairs of two hosts move a multiple of what one does, or send far less than a multiple.
void fit_adapters(const Measurements& measured, bool tcp, PlatformFile& file) {
  // Guests of one kernel are held back by its cores.
  if (!measured.has("network.stream_rate") || measured.value("one_kernel") > 0) return;
  const auto [pairs, of_node] = measured.last("network.stream_rate");
  const double rails =
      std::clamp(std::round(of_node / measured.value("network.stream_rate")), 1.0, std::min(pairs, 64.0));
  if (rails > 1)
    file.set("network.rails", fmt::format("{}", rails), "a node moves so many times what one pair does");
  if (tcp) return;
  constexpr double far_less = 0.6;
  const double of_pair = measured.value("network.message_rate");
  const double of_all = measured.last("network.message_rate").second;
  const bool is_full = of_all < far_less * pairs * of_pair;
  const double typical = TypicalFigures{}.cores_to_fill_adapter.value() * of_pair;
  file.set("network.message_rate", fmt::format("{:.3g}", std::max(of_all / rails, is_full ? 1 : typical)),
           is_full ? fmt::format("short messages of {} pairs", pairs)
                   : fmt::format("assumed: {} pairs did not reach it", pairs));
}

// A copy reads each byte and writes it, so memory serves half as many as the triad counts. Messages that stay
// in the caches may have been seen to move more.
void fit_shared_bandwidth(const Measurements& measured, double of_pair, PlatformFile& file) {
  double of_domain = measured.has("domain.bandwidth") ? measured.last("domain.bandwidth").second / 2 : 0;
  for (const auto& [size, time] : measured.series("intranode.exchange"))
    of_domain = std::max(of_domain, 2 * size / time);
  file.set_rate("intranode.bandwidth", HostLayout(measured).domains * std::max(of_domain, of_pair),
                "of all copies: half of the triad's, or what messages reached");
}

// The probe's pair is taken to be at the nearest distance, and the others are slower by what they measured.
void fit_distances(const Measurements& measured, double nearest, PlatformFile& file) {
  const HostLayout host(measured);
  const Series trips = measured.series("intranode.round_trip_at");
  const auto set = [&](const char* key, Series::const_iterator trip, const char* comment) {
    const double further = trip == trips.end() ? 0 : (trip->second - trips.begin()->second) / 2;
    file.set_seconds(key, nearest + std::max(further, 0.0), comment);
  };
  const bool has_near_caches = host.splits_domains_by_cache() && trips.contains(0) && trips.contains(1);
  if (has_near_caches) set("intranode.cache_latency", trips.begin(), "between cores that share a cache");
  set("intranode.latency", has_near_caches ? trips.find(1) : trips.begin(),
      "what an empty message takes beyond its overheads");
  if (host.domains > host.sockets && trips.contains(2))
    set("intranode.domain_latency", trips.find(2), "between a socket's memory domains");
  if (host.sockets > 1 && trips.contains(3))
    set("intranode.socket_latency", trips.find(3), "between sockets");
}

// Only contacts between hosts count; ranks that were met for the first time had no connection yet.
void fit_connections(const Measurements& measured, PlatformFile& file) {
  const Series host_of = measured.series("host");
  std::vector<double> first;
  for (const auto& [called, time] : measured.series("first_contact")) {
    if (host_of.at(called) != host_of.at(called - 1)) first.push_back(time);
  }
  if (first.empty()) return;
  const bool later_seen =
      measured.has("later_contact") && host_of.at(measured.last("later_contact").first) != 0;
  const double connect = later_seen ? std::min(measured.value("later_contact"), median(first)) : 0;
  if (later_seen)
    file.set_seconds("mpi.connect_time", connect,
                     "first contact between two ranks that have other connections");
  file.set_seconds("mpi.listen_interval", median(first) - connect, "first contact with a rank that has none");
}

// Links that share fairly, or that drop what they cannot send at once, hardly delay a short message.
void fit_queues(const Measurements& measured, double idle_round_trip, const Wire& wire, PlatformFile& file) {
  if (!measured.has("network.queueing")) return;
  const double in_node = std::max(measured.value("network.queueing") - idle_round_trip, 0.0);
  file.set_bytes("network.send_queue", in_node * wire.rate,
                 "how long a short message waits behind a large one to another host");
  if (!measured.has("network.crowded_round_trip")) return;
  if (std::min(in_node, measured.value("network.crowded_round_trip")) > 4 * idle_round_trip) {
    file.set_text("network.queues", "fifo", "it also waits behind two large ones to the same host");
  }
}

void fit_tcp(const Measurements& measured, const Series& times, const Wire& wire, PlatformFile& file) {
  const auto [large, held] = measured.last("network.sending");
  const double buffered = std::clamp((times.at(large) - held) * streaming_rate(times), 0.0, large);
  file.set_bytes("mpi.send_buffer", buffered, "what is still to leave when a large send returns");
  const auto [size, exchange] = *std::next(measured.series("network.exchange").begin());
  // No receiver acknowledges more often than every frame.
  const double load = std::clamp(exchange * wire.rate / wire.bytes(size) - 1, 0.0,
                                 wire.frame_overhead / wire.bytes(wire.frame_payload));
  file.set("network.ack_load", fmt::format("{:.3f}", load),
           "how much slower eager messages are in both directions at once");
  fit_queues(measured, times.begin()->second, wire, file);
  fit_connections(measured, file);
}

// Interruptions are timed while the link is the limit, and a busy kernel serves more with each. It cannot
// need longer for its bytes than the two-way exchanges took, in which it handled every byte twice.
void fit_cpu_per_byte(const Measurements& measured, PlatformFile& file) {
  const auto [streamed, cpu_time] = measured.last("network.stream_cpu_time");
  const double taken = cpu_time / (2 * streamed);
  const double cores = std::min(measured.ranks_on_first_host(), 2);
  double most = taken;
  for (const auto& [size, time] : measured.series("network.exchange")) {
    if (size > 0) most = std::min(most, cores * time / (2 * size));
  }
  file.set_seconds("network.cpu_per_byte", most,
                   most < taken ? "the most that the speed of a two-way exchange allows"
                                : "taken from ranks that compute during a transfer");
}

}  // namespace

double streaming_rate(const Series& times) {
  std::vector<std::pair<double, double>> points(times.rbegin(), times.rend());
  std::erase_if(points,
                [largest = points.front().first](const auto& point) { return point.first < largest / 16; });
  std::vector<double> slopes;
  for (const auto& [size, time] : points) {
    for (const auto& [smaller, shorter] : points) {
      if (smaller <= size / 2) slopes.push_back((time - shorter) / (size - smaller));
    }
  }
  const double slope = slopes.empty() ? 0 : median(slopes);
  return slope > 0 ? 1 / slope : points.front().first / points.front().second;
}

void fit_network(const Measurements& measured, PlatformFile& file) {
  const Series times = round_trips(measured, "network");
  const bool tcp = measured.value("network.keeps_order") > 0.5;
  file.set_text("mpi.transport", tcp ? "tcp" : "rdma",
                tcp ? "a small message waits behind a large one" : "a small message overtakes a large one");
  const Wire wire = fit_wire(measured, times, tcp, file);
  fit_shape(measured, wire, file);
  fit_adapters(measured, tcp, file);

  const double limit = measured.value("network.eager_limit");
  const double burst = fit_burst(times, wire, limit > 0 ? limit : 1 << 16);
  const EmptyMessage empty = fit_empty_message(measured, "network");
  file.set_seconds("network.latency", (empty.flight - (burst > 0 ? 0 : wire.bytes(0) / wire.rate)) / 2,
                   "half of what an empty message takes beyond its overheads");
  if (burst > 0)
    file.set_bytes("network.burst", burst,
                   "so much crosses a rested link at once, as through a rate limiter");
  fit_cpu_per_byte(measured, file);
  file.set("network.spread", "0.01", "assumed: no two transfers take exactly as long");

  set_protocol(measured, "network", empty, file);
  const bool overlaps = measured.value("network.overlap") > 0.5;
  file.set_text(
      "mpi.progress", overlaps ? "background" : "in-calls",
      fmt::format("a large message {} while both ranks compute", overlaps ? "moves" : "stands still"));
  if (tcp) fit_tcp(measured, times, wire, file);
  fit_delays(measured, "network", file);
}

void fit_intranode(const Measurements& measured, PlatformFile& file) {
  const Series times = round_trips(measured, "intranode");
  double fastest = 0;
  for (const auto& [bytes, time] : times) fastest = std::max(fastest, bytes / time);
  fit_shared_bandwidth(measured, fastest, file);
  const EmptyMessage empty = fit_empty_message(measured, "intranode");
  file.set_rate("intranode.copy_bandwidth", fastest, "of one pair, at the size that it moves best");
  fit_distances(measured, empty.flight, file);
  set_protocol(measured, "intranode", empty, file);
  fit_delays(measured, "intranode", file);
}

}  // namespace foresim::calibrate
