cmake_minimum_required(VERSION 3.21)
project(heapdex VERSION 0.1.0 LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
option(HEAPDEX_BUILD_TESTS "Build the tests" OFF)
option(HEAPDEX_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

set(HEAPDEX_WARNINGS -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
    -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings
    $<$<BOOL:${HEAPDEX_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPS REQUIRED IMPORTED_TARGET libxxhash libzstd libmd libdw libelf yaml-0.1 zlib)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(heapdex-static STATIC ${sources})
target_include_directories(heapdex-static PUBLIC include PRIVATE src)
target_compile_options(heapdex-static PRIVATE ${HEAPDEX_WARNINGS})
target_link_libraries(heapdex-static PUBLIC PkgConfig::DEPS Threads::Threads m)

add_subdirectory(tools)
if(HEAPDEX_BUILD_TESTS)
  add_subdirectory(tests)
endif()
