#include <cmath>
#include <cstdlib>

#include "errors/input_error.hpp"
#include "fuzz/trace_input.hpp"
#include "units/parse.hpp"

namespace {

template <typename Parse, typename Predicate>
void check(std::string_view text, Parse parse, Predicate is_usable) {
  try {
    if (!is_usable(parse(text))) std::abort();
  } catch (const foresim::InputError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace foresim;
  const std::string_view text = fuzz::as_text(data, size);
  check(text, parse_duration, [](Duration time) { return time >= Duration{} && time <= trace::max_time; });
  check(text, parse_bytes, [](Bytes bytes) { return bytes.count() <= INT64_MAX || bytes == Bytes::max(); });
  check(text, parse_bandwidth, [](Bandwidth rate) { return rate.bytes_per_second() > 0; });
  check(text, parse_flop_rate, [](double rate) { return rate > 0 && std::isfinite(rate); });
  return 0;
}
