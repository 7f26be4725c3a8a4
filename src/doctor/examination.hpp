// Finds out whether this installation can record the MPI libraries on the PATH, by recording a job with each.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace foresim::doctor {

// A note is about something that the main job can do without.
enum class Health : std::uint8_t { ok, note, problem };

struct Check {
  Health health = Health::ok;
  std::string subject;
  std::string found;
  std::string mend;  // empty if all is well
};

// A launcher's own complaints go to standard error.
void examine(const std::function<void(const Check&)>& on_check);

}  // namespace foresim::doctor
