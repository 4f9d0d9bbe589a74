# What the target's system takes: its files of src/port, and flags.

if(WIN32)
  set(folders windows)
  add_compile_definitions(_WIN32_WINNT=0x0A00)
  # The programs' stack is that of Linux, and they take mingw's own libraries along.
  add_link_options(LINKER:--gc-sections -static
                   $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--stack,0x800000>)
  list(APPEND HEAPDEX_WARNINGS -Wno-float-conversion) # mingw's isnan() and its like trip it
  enable_language(RC)
  set(HEAPDEX_PROGRAM_RESOURCES ${PROJECT_SOURCE_DIR}/src/port/windows/program.rc)
  set(HEAPDEX_SYSTEM_LIBRARIES -lshlwapi)
  set(HEAPDEX_REGEX_MODULE regex)
elseif(APPLE)
  set(folders posix macos)
  add_link_options(LINKER:-dead_strip)
  set(HEAPDEX_SYSTEM_LIBRARIES -liconv)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(folders posix linux)
  add_compile_options(-ffunction-sections -fdata-sections -fno-semantic-interposition)
  add_link_options(LINKER:--gc-sections LINKER:--as-needed)
else()
  message(FATAL_ERROR "heapdex builds for Linux, macOS and Windows. "
                      "${CMAKE_SYSTEM_NAME} would need a folder in src/port.")
endif()

# Output must not depend on the processor, so each operation on a double is rounded once.
add_compile_options(-ffp-contract=off)
if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(i.86|x86|x86_64|AMD64)$")
  add_compile_options(-msse2 -mfpmath=sse -Wno-psabi) # no atomic is in the API
endif()

list(TRANSFORM folders REPLACE ".+" "src/port/\\0/*.c")
file(GLOB HEAPDEX_PORT_SOURCES CONFIGURE_DEPENDS src/port/*.c ${folders})
