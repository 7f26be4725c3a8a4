# The preloaded library. On a cluster that has only a compiler and MPI, this folder builds by itself:
#
#   cmake -S src/record -B build && cmake --build build
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(foresim_record LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  include(../../cmake/folders.cmake)
  find_package(PkgConfig)
  foresim_headers(record)
  target_include_directories(foresim_record_headers INTERFACE ..)
else()
  foresim_headers(record)
  target_link_libraries(foresim_record_headers INTERFACE foresim_diagnostics_headers foresim_trace_headers foresim_units_headers)
endif()

function(foresim_recorder_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  # As one source it compiles faster, and more of the common calls is inlined.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PRIVATE foresim_record_headers)
  # Wide loads of what was just stored in pieces stall, and the wrappers do little else than store and load.
  target_compile_options(${target} PRIVATE -fno-tree-vectorize -U_FORTIFY_SOURCE)
  # A square root then needs no libm.
  target_compile_options(${target} PRIVATE -fno-math-errno)
  # A core's score must come from the same instructions on every processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off)
  foresim_warnings(${target})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp io/*.cpp stacks/*.cpp ../collect/forwarding/*.cpp)
add_library(foresim_record MODULE ${sources})
target_link_libraries(foresim_record PRIVATE $<TARGET_NAME_IF_EXISTS:foresim_collect_headers>)
foresim_recorder_options(foresim_record)
set_target_properties(foresim_record PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/foresim")
# The program may bring another C++ library, or none. Ours is linked in, and none of it is exported.
target_link_options(foresim_record PRIVATE -static-libstdc++ LINKER:--gc-sections LINKER:--no-undefined
                    LINKER:-z,now "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(foresim_record PRIVATE ${CMAKE_DL_LIBS} pthread)

# On a cluster, the MPI in use is the one whose module has put its mpicc on the PATH.
find_program(mpicc mpicc NO_CACHE)
cmake_path(SET loaded_include NORMALIZE "${mpicc}/../../include")
if(mpicc AND EXISTS "${loaded_include}/mpi.h")
  file(STRINGS "${loaded_include}/mpi.h" makers REGEX "^#[ \t]*define[ \t]+(OPEN_MPI|MPICH_NAME)[ \t]")
  if(makers MATCHES OPEN_MPI)
    set(openmpi_loaded "${loaded_include}")
  elseif(makers)
    set(mpich_loaded "${loaded_include}")
  endif()
endif()

# mpi/ is compiled once for each ABI.
file(GLOB abi_sources CONFIGURE_DEPENDS mpi/*.cpp)
function(foresim_recorder_abi abi include)
  add_library(foresim_record_${abi} OBJECT ${abi_sources})
  foresim_recorder_options(foresim_record_${abi})
  target_include_directories(foresim_record_${abi} SYSTEM PRIVATE "${include}")
  target_compile_definitions(foresim_record_${abi} PRIVATE FORESIM_ABI=${abi} OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_sources(foresim_record PRIVATE $<TARGET_OBJECTS:foresim_record_${abi}>)
endfunction()
foresim_recorder_abi(standard "${CMAKE_CURRENT_SOURCE_DIR}/mpi/standard_abi")

# A library's own ABI needs its mpi.h, which is found or is named by FORESIM_<ABI>_INCLUDE.
function(foresim_recorder_library abi package)
  string(TOUPPER "FORESIM_${abi}_INCLUDE" folder)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${abi} QUIET ${package})
  endif()
  find_path(${folder} mpi.h PATHS ${${abi}_loaded} ${${abi}_INCLUDE_DIRS} NO_DEFAULT_PATH
            DOC "The folder of ${abi}'s mpi.h")
  if(NOT ${folder})
    message(STATUS "The recorder will not support ${abi}: set ${folder} to the folder of its mpi.h")
    return()
  endif()
  message(STATUS "The recorder supports ${abi}, with the mpi.h in ${${folder}}")
  foresim_recorder_abi(${abi} "${${folder}}")
endfunction()
foresim_recorder_library(openmpi ompi-c)
foresim_recorder_library(mpich mpich)
if(NOT TARGET foresim_record_openmpi AND NOT TARGET foresim_record_mpich)
  message(FATAL_ERROR "No mpi.h was found: load your MPI's module, or set FORESIM_OPENMPI_INCLUDE or FORESIM_MPICH_INCLUDE")
endif()

install(TARGETS foresim_record LIBRARY DESTINATION lib/foresim)
install(DIRECTORY ../../include/ DESTINATION include)
