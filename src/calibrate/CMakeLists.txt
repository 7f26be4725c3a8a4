foresim_library(calibrate USES platform sim collect EXCEPT probe)

# The probe is an MPI program that is linked to no MPI library. It loads the launcher's, and then its
# experiments, which are built for each ABI whose headers are installed.
file(GLOB experiments CONFIGURE_DEPENDS probe/*.cpp)
set(loader "${CMAKE_CURRENT_SOURCE_DIR}/probe/main.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/probe/library_search.cpp")
list(REMOVE_ITEM experiments ${loader})
add_executable(probe ${loader})
target_link_libraries(probe PRIVATE foresim_calibrate_headers ${CMAKE_DL_LIBS})
target_compile_definitions(probe PRIVATE FORESIM_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")
# The MPI library may need a newer C++ library than the system's, and must be the one to load it.
target_link_options(probe PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/foresim")
foresim_warnings(probe)
install(TARGETS probe RUNTIME DESTINATION lib/foresim)
add_dependencies(foresim_calibrate probe)

function(foresim_probe abi package)
  pkg_check_modules(probe_${abi} QUIET ${package})
  if(NOT probe_${abi}_FOUND)
    message(STATUS "calibrate will not support ${abi}, which was not found")
    return()
  endif()
  add_library(probe-${abi} MODULE ${experiments})
  set_target_properties(probe-${abi} PROPERTIES UNITY_BUILD ON PREFIX "" SUFFIX ""
                                                LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/foresim")
  target_compile_definitions(probe-${abi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_include_directories(probe-${abi} SYSTEM PRIVATE ${probe_${abi}_INCLUDE_DIRS})
  target_link_libraries(probe-${abi} PRIVATE foresim_calibrate_headers foresim_containers_headers
                                             foresim_diagnostics_headers foresim_trace_headers foresim_units_headers)
  target_compile_options(probe-${abi} PRIVATE -ffp-contract=off)  # as the recorder's score has
  foresim_warnings(probe-${abi})
  install(TARGETS probe-${abi} LIBRARY DESTINATION lib/foresim)
  add_dependencies(probe probe-${abi})
  target_compile_definitions(probe PRIVATE FORESIM_BUILT_WITH_${abi}="${probe_${abi}_LIBDIR}")
endfunction()
foresim_probe(openmpi ompi-c)
foresim_probe(mpich mpich)
