add_executable(repeat-trace repeat_trace.cpp)
target_link_libraries(repeat-trace PRIVATE foresim_trace foresim_files)
foresim_compile_options(repeat-trace)
