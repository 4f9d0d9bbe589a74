cmake_minimum_required(VERSION 3.21)
project(heapdex-examples LANGUAGES C)

if(NOT TARGET heapdex::heapdex)
  find_package(heapdex REQUIRED)
endif()

add_executable(write_profile write_profile.c)
target_link_libraries(write_profile PRIVATE heapdex::heapdex)

add_executable(read_profile read_profile.c)
target_link_libraries(read_profile PRIVATE heapdex::heapdex-reader-static)

add_executable(tiny_compiler tiny_compiler.c)
target_link_libraries(tiny_compiler PRIVATE heapdex::heapdex-static)

add_executable(read_counters read_counters.c)
target_link_libraries(read_counters PRIVATE heapdex::heapdex-reader-static)

add_executable(word_table word_table.c)
target_link_libraries(word_table PRIVATE heapdex::heapdex-reader-static)

add_executable(inlined_samples inlined_samples.c)
target_link_libraries(inlined_samples PRIVATE heapdex::heapdex-static)
