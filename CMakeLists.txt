cmake_minimum_required(VERSION 3.22)
project(foresim VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Installed programs find the libraries that they were linked to, such as an MPI from a cluster's module.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

option(FORESIM_TESTS "Build the tests" ON)
option(FORESIM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(FORESIM_WERROR "Treat compiler warnings as errors" OFF)

set(FORESIM_SEEDS 1 2 3 CACHE STRING "The property tests run once with each")

include(cmake/folders.cmake)

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

foresim_add_folders(src)
foresim_add_folders(examples)
foresim_add_folders(bench)
add_subdirectory(python)
add_subdirectory(packaging)

if(FORESIM_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  add_custom_target(unit_tests)
  foresim_add_folders(tests)
  # Not into build/fuzz, which is the whole build of the preset `fuzz`.
  add_subdirectory(fuzz fuzz_programs)
endif()
