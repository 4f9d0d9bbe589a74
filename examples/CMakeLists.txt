cmake_minimum_required(VERSION 3.21)
project(heapdex-examples LANGUAGES C)

if(NOT TARGET heapdex::heapdex)
  find_package(heapdex REQUIRED)
endif()

add_executable(write_profile write_profile.c)
target_link_libraries(write_profile PRIVATE heapdex::heapdex)

add_executable(read_profile read_profile.c)
target_link_libraries(read_profile PRIVATE heapdex::heapdex-reader-static)
