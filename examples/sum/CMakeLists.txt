pkg_check_modules(example_mpi QUIET IMPORTED_TARGET ompi-c)
if(NOT example_mpi_FOUND)
  return()
endif()

add_executable(sum sum.c)
target_link_libraries(sum PRIVATE PkgConfig::example_mpi)
target_compile_options(sum PRIVATE -g)
foresim_warnings(sum)
