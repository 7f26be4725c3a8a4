// A library's call sites end with it: the next that is loaded is likely to be given the same addresses.
#include "record/recorder.hpp"

namespace foresim::record {

int wrap_dlclose(void* library) FORESIM_EXPORT(dlclose);
int wrap_dlclose(void* library) {
  static constinit NextFunction<decltype(wrap_dlclose)> next{"dlclose"};
  Recorder* recorder = Recorder::running();
  if (recorder == nullptr) return next(library);
  int result = 0;
  recorder->stacks().change_libraries([&] { result = next(library); });
  recorder->forget_unloaded_sites();
  return result;
}

}  // namespace foresim::record
