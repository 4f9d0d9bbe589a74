# How all of the project's code is compiled and linked.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
# The columns of .hdx are coded in loops that pay for unrolling.
add_compile_options($<$<CONFIG:RelWithDebInfo>:-O3>)

set(HEAPDEX_WARNINGS -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
    -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings
    $<$<BOOL:${HEAPDEX_WERROR}>:-Werror>)

if(HEAPDEX_SANITIZE)
  add_compile_options(-fsanitize=${HEAPDEX_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HEAPDEX_SANITIZE})
endif()

# Instrumentation keeps clang from unrolling the loops that ask for it.
if(HEAPDEX_SANITIZE OR HEAPDEX_FUZZ)
  add_compile_definitions(HDX_SANITIZED)
  list(APPEND HEAPDEX_WARNINGS $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
endif()

if(HEAPDEX_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "HEAPDEX_FUZZ needs clang: pass -DCMAKE_C_COMPILER=clang")
  endif()
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  # Whoever brings an engine brings its instrumentation too, in CFLAGS.
  if(NOT HEAPDEX_FUZZ_ENGINE)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
  endif()
endif()
