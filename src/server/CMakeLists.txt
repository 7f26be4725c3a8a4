pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

foresim_library(server USES api collect web mpi_tools platform trace files units errors)
target_link_libraries(foresim_server PRIVATE PkgConfig::httplib absl::strings nlohmann_json::nlohmann_json)
# Nothing here is hot, and nlohmann-json and std::regex take long to optimise.
target_compile_options(foresim_server PRIVATE -O0)
