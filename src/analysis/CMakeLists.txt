foresim_library(analysis USES parallel trace platform sim findings LINKS absl::strings)

# The attribution's parts call each other several times for each call of a trace, so they are compiled as one.
if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE STREQUAL "0")
  file(GLOB attribution_sources CONFIGURE_DEPENDS attribution/*.cpp)
  file(GLOB other_sources CONFIGURE_DEPENDS *.cpp)
  set_source_files_properties(${attribution_sources} PROPERTIES UNITY_GROUP attribution)
  set_source_files_properties(${other_sources} PROPERTIES UNITY_GROUP others)
  set_target_properties(foresim_analysis PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
