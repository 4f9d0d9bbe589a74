cmake_minimum_required(VERSION 3.21)

file(STRINGS include/heapdex/core.h version_line REGEX "^#define HDX_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(heapdex VERSION ${version} LANGUAGES C
        DESCRIPTION "Writes, merges and lazily reads PGO, coverage, sample and heap profiles")

option(HEAPDEX_READER_ONLY "Build only heapdex-reader and the clang plugin" OFF)
option(HEAPDEX_BUILD_TOOLS "Build the programs and the clang plugin" ${PROJECT_IS_TOP_LEVEL})
option(HEAPDEX_BUILD_SHARED "Build shared libraries beside the static ones" ON)
option(HEAPDEX_INSTALL "Build all that is installed, and install it" ${PROJECT_IS_TOP_LEVEL})
option(HEAPDEX_BUILD_TESTS "Build the tests and the examples" OFF)
option(HEAPDEX_FUZZ "Instrument for libFuzzer and link the fuzz targets with it (clang)" OFF)
set(HEAPDEX_FUZZ_ENGINE "" CACHE STRING "What to link the fuzz targets with in place of libFuzzer")
option(HEAPDEX_WERROR "Treat warnings as errors" OFF)
set(HEAPDEX_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Libraries.cmake)
include(cmake/Port.cmake)
include(cmake/Parts.cmake)

# The parent then builds only what it links, and passes over this folder when it installs.
if(NOT HEAPDEX_INSTALL AND NOT PROJECT_IS_TOP_LEVEL)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Adds each folder that matches and has a CMakeLists.txt.
function(heapdex_add_folders pattern)
  file(GLOB lists CONFIGURE_DEPENDS ${pattern}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The reader also hands a compiler its subset of a profile, pruned and in LLVM's format.
file(GLOB reader_sources CONFIGURE_DEPENDS
     src/base/*.c src/spool/*.c src/table/*.c src/container/*.c src/kind/*.c src/reader/*.c
     src/counters/model/*.c src/counters/indexed/*.c src/heap/model/*.c src/heap/collect/*.c
     src/heap/hdx/*.c src/heap/llvm/*.c src/heap/transform/*.c src/heap/subset/*.c
     src/samples/model/*.c src/samples/binary/*.c src/samples/text/*.c src/samples/reader/*.c)
list(APPEND reader_sources ${HEAPDEX_PORT_SOURCES})
list(FILTER reader_sources EXCLUDE REGEX "/base/pattern.c$") # Windows takes a library for it
heapdex_add_library(heapdex-reader SOURCES ${reader_sources}
                    DESCRIPTION "Reads indexed profiles for compilers")
heapdex_library_needs(heapdex-reader MODULES libxxhash libzstd libmd zlib)

if(NOT HEAPDEX_READER_ONLY)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
  file(GLOB_RECURSE other_libraries CONFIGURE_DEPENDS src/port/*.c src/runtime/*.c)
  list(REMOVE_ITEM sources ${reader_sources} ${other_libraries})
  heapdex_add_library(heapdex SOURCES ${sources} OBJECTS $<TARGET_OBJECTS:heapdex-reader-static>
                      DESCRIPTION "${PROJECT_DESCRIPTION}")
  heapdex_library_needs(heapdex MODULES libxxhash libzstd libmd liblzma yaml-0.1 zlib libdeflate
                        LIBRARIES -lm)
  heapdex_add_folders(src/*)
  heapdex_add_folders(src/runtime/*)
endif()

if(HEAPDEX_BUILD_TOOLS AND HEAPDEX_READER_ONLY)
  heapdex_add_folders(tools/clang-plugin)
elseif(HEAPDEX_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(man)
endif()

if(HEAPDEX_BUILD_TESTS)
  add_subdirectory(examples)
  add_subdirectory(tests/ports)
endif()
if(HEAPDEX_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(tests)
endif()
if(HEAPDEX_FUZZ OR (HEAPDEX_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING))
  add_subdirectory(fuzz)
elseif(PROJECT_IS_TOP_LEVEL AND NOT HEAPDEX_READER_ONLY)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL) # for the seeds, and for tests/ports
endif()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
