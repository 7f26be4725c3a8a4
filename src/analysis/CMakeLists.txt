foresim_library(analysis USES trace platform sim findings LINKS absl::strings)

# The sweep's parts call each other several times for each call of a trace, so they are compiled as one.
if(NOT CMAKE_UNITY_BUILD)
  file(GLOB sweep_sources CONFIGURE_DEPENDS sweep/*.cpp)
  set_source_files_properties(${sweep_sources} PROPERTIES UNITY_GROUP sweep)
  set_target_properties(foresim_analysis PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
