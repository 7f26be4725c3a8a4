pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
# forwarding/ runs inside the job, as part of the recorder.
foresim_library(collect USES trace record_headers LINKS PkgConfig::libdw EXCEPT forwarding)
# Whatever can start a job needs the library that the job preloads.
add_dependencies(foresim_collect foresim_record)
