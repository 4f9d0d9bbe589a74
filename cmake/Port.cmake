# The files of src/port that are for the target's system.

if(WIN32)
  set(folders windows)
elseif(APPLE)
  set(folders posix macos)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(folders posix linux)
else()
  message(FATAL_ERROR "heapdex builds for Linux, macOS and Windows. "
                      "${CMAKE_SYSTEM_NAME} would need a folder in src/port.")
endif()
list(TRANSFORM folders REPLACE ".+" "src/port/\\0/*.c")
file(GLOB HEAPDEX_PORT_SOURCES CONFIGURE_DEPENDS src/port/*.c ${folders})
