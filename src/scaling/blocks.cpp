#include "scaling/blocks.hpp"

#include <fmt/core.h>

#include "findings/text.hpp"

namespace foresim::scaling {

std::string as_time(double seconds) { return findings::spell(seconds, findings::Unit::seconds); }

std::string as_percent(double fraction) { return findings::spell(fraction, findings::Unit::fraction); }

std::string as_number(double number) { return findings::spell(number, findings::Unit::number); }

std::string as_ranks(double count) { return count == 1 ? "1 rank" : as_number(count) + " ranks"; }

findings::Series ideal_speedup(double fewest, double most) {
  return {"Ideal", findings::Stroke::dashed, {{fewest, 1}, {most, most / fewest}}};
}

void add_isoefficiency(findings::Section& section, const Isoefficiency& isoefficiency) {
  const std::string caption =
      fmt::format("Isoefficiency: the least size that keeps an efficiency of {:g}%, relative to {}",
                  100 * isoefficiency.efficiency, as_ranks(isoefficiency.baseline_ranks));
  findings::Table table{caption, {ranks_axis, size_axis}};
  findings::Series sizes{"Size"};
  for (const auto& [ranks, size] : isoefficiency.points) {
    table.rows.push_back(
        {ranks, size ? findings::Table::Cell{*size} : "none up to " + as_number(isoefficiency.largest_size)});
    if (size) sizes.points.push_back({ranks, *size});
  }
  section.blocks.emplace_back(table);
  if (isoefficiency.exponent) {
    section.blocks.emplace_back(findings::Paragraph{
        fmt::format("At the largest counts the size must grow as p^{:.2f}.", *isoefficiency.exponent)});
  }
  if (sizes.points.size() > 1)
    section.blocks.emplace_back(findings::LineChart{caption, ranks_axis, size_axis, {sizes}});
}

}  // namespace foresim::scaling
