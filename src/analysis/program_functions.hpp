// The program's own functions, as a trace's frames and profiles show them: what each is called, which one a
// sample is charged to, and which of those on a call's path are worth naming.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/definitions.hpp"

namespace foresim::analysis {

using FunctionId = std::uint32_t;
inline constexpr FunctionId no_function = 0;

// Without the arguments of templates, or the type that one returns.
std::string plain_name(std::string_view function);

class ProgramFunctions {
 public:
  explicit ProgramFunctions(const trace::Definitions& definitions);

  // Ids are below this.
  std::size_t size() const { return functions_.size(); }
  // Each line of a script counts as a function: "step (heat.py:12)".
  const std::string& name_of(FunctionId function) const { return functions_[function].name; }
  FunctionId function_of(std::uint32_t frame) const { return frames_[frame].function; }
  // The frame's own, unless that is the standard library's or an installed package's: then its caller's.
  FunctionId charged_for(std::uint32_t frame) const { return frames_[frame].charged; }
  // Of all samples, those in the function and in what it calls.
  double share_below(FunctionId function) const { return functions_[function].share_below; }

  // Each function's sum over the frames that have it on their path. Both are by their numbers.
  std::vector<double> with_callees(const std::vector<double>& by_frame) const;

  struct Share {
    FunctionId function = no_function;
    double share = 0;
  };
  // By the function that is charged, the greatest first. `profile` is as Call::profile, and not 0.
  std::vector<Share> shares_in(std::uint32_t profile) const;

  // Both as Call::site.
  struct Naming {
    std::uint32_t site = 0;    // the innermost that is no mere wrapper
    std::uint32_t caller = 0;  // the first beyond it that does real work, if that one does not

    bool operator==(const Naming&) const = default;
  };
  Naming naming_of(std::uint32_t path) const;

 private:
  struct Function {
    std::string name;
    double share_below = 0;
    bool is_wrapper = false;
  };

  struct Frame {
    FunctionId function = no_function;
    FunctionId charged = no_function;
    bool is_library = false;
    bool is_in_programs_own = false;  // it or one of its callers is not a library's
    bool is_recursive = false;        // its function is a caller's too
  };

  std::uint32_t caller_of(std::uint32_t frame) const { return definitions_.frames[frame - 1].caller; }
  std::uint32_t site_of(std::uint32_t frame) const { return definitions_.frames[frame - 1].site; }
  void name_frames();
  void weigh();
  void find_wrappers();

  const trace::Definitions& definitions_;
  std::vector<Function> functions_{1};
  std::vector<Frame> frames_{1};
};

}  // namespace foresim::analysis
