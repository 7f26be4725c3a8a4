// How any transport puts bytes on the fabric: with the spread of transfer times, and with the
// acknowledgements that come back for them.
#pragma once

#include "random/random.hpp"
#include "sim/hardware/hardware.hpp"

namespace foresim::sim {

class Wire {
 public:
  explicit Wire(Hardware& hardware)
      : fabric_(*hardware.fabric),
        network_(hardware.platform.network),
        // FIFO queues draw once a burst and not once a transfer, and have a sequence of their own.
        random_(hardware.platform.seed, ~std::uint64_t{fabric_.queues_in_order() ? 1U : 0U}) {}

  Port port_of(ProcessId process) const { return fabric_.port_of(process); }

  // From 0 to 1 by the seed, or a half on a network without spread.
  double draw() { return network_.spread > 0 ? random_.uniform() : 0.5; }
  // How much longer the next transfer takes than its bytes explain.
  double draw_stretch() { return 1 + network_.spread * (2 * draw() - 1); }

  // These take bytes with their frames.
  void send_data(Port from, Port to, double bytes, Bytes counted, Signal left, Signal arrived) {
    fabric_.log_and_transfer({from, to, Transfer::Content::data, bytes, counted, left, arrived});
  }
  void acknowledge(Port from, Port to, double data_bytes, Signal arrived) {
    const double bytes = data_bytes * network_.ack_load;
    fabric_.log_and_transfer({from,
                              to,
                              Transfer::Content::acknowledgement,
                              bytes,
                              Bytes{static_cast<std::uint64_t>(bytes)},
                              {},
                              arrived});
  }

  // For a sender that does not wait for acknowledgements, which then flow back while the data flows.
  void send(Port from, Port to, Bytes framed, Signal left, Signal arrived) {
    if (framed == Bytes{})
      return fabric_.transfer({from, to, Transfer::Content::notice, 0, {}, left, arrived});
    const double bytes = static_cast<double>(framed.count()) * draw_stretch();
    send_data(from, to, bytes, framed, left, arrived);
    // Less than a frame is acknowledged by the reply, or together with what follows it.
    if (network_.ack_load > 0 && (framed > network_.frame_payload || network_.frame_payload == Bytes::max()))
      acknowledge(to, from, bytes, {});
  }

 private:
  Fabric& fabric_;
  const platform::Network& network_;
  Random random_;
};

}  // namespace foresim::sim
