# One pass plugin for each release of clang whose headers are found. It links no LLVM library: the
# compiler that loads it has them all.

set(HEAPDEX_BUILD_PLUGIN AUTO CACHE STRING "Build the clang plugin: ON, OFF, or AUTO if it can be")
set_property(CACHE HEAPDEX_BUILD_PLUGIN PROPERTY STRINGS AUTO ON OFF)

# For a project that adds this one as a subdirectory; an installed package does the same.
set(HEAPDEX_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/heapdex CACHE INTERNAL "")
include(${PROJECT_SOURCE_DIR}/cmake/HeapdexProfile.cmake)

# Instrumented code needs a runtime that clang does not have.
if(NOT HEAPDEX_BUILD_PLUGIN OR HEAPDEX_SANITIZE OR HEAPDEX_FUZZ)
  return()
elseif(HEAPDEX_BUILD_PLUGIN STREQUAL AUTO AND (CMAKE_CROSSCOMPILING OR NOT HEAPDEX_HAS_GLIBC))
  return()
endif()

function(heapdex_find_llvm_headers release)
  find_program(HEAPDEX_LLVM${release}_CONFIG NAMES llvm-config-${release} llvm-config)
  set(hint "")
  if(HEAPDEX_LLVM${release}_CONFIG)
    execute_process(COMMAND ${HEAPDEX_LLVM${release}_CONFIG} --version --includedir
                    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(answer MATCHES "^${release}\\.[^\n]*\n(.*)")
      set(hint ${CMAKE_MATCH_1})
    endif()
  endif()
  find_path(HEAPDEX_LLVM${release}_INCLUDE_DIR llvm/Passes/PassBuilder.h NO_DEFAULT_PATH
            PATHS ${hint} /usr/lib/llvm-${release}/include DOC "The headers of LLVM ${release}")
endfunction()

function(heapdex_add_plugin name release)
  if(NOT HEAPDEX_LLVM${release}_INCLUDE_DIR)
    message(STATUS "Not building ${name}.so: the headers of LLVM ${release} were not found")
    return()
  endif()
  add_library(${name} MODULE pipeline.cpp plugin.cpp settings.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_STANDARD 17 CXX_EXTENSIONS OFF
                        EXCLUDE_FROM_ALL OFF
                        LIBRARY_OUTPUT_DIRECTORY ${HEAPDEX_PLUGIN_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${HEAPDEX_LLVM${release}_INCLUDE_DIR})
  # Debug info for LLVM's headers would double the time to build it.
  target_compile_options(${name} PRIVATE -fno-rtti -fno-exceptions -g1 -Wall -Wextra -Wpedantic
                         -Wconversion -Wshadow $<$<BOOL:${HEAPDEX_WERROR}>:-Werror>)
  target_link_libraries(${name} PRIVATE heapdex-reader-static)
  heapdex_limit_exports(${name} llvmGetPassPluginInfo)
  install(TARGETS ${name} DESTINATION lib/heapdex)
endfunction()

heapdex_find_llvm_headers(22)
include(CheckLanguage)
check_language(CXX)
if(NOT HEAPDEX_BUILD_PLUGIN STREQUAL AUTO
   AND NOT (CMAKE_CXX_COMPILER AND HEAPDEX_LLVM22_INCLUDE_DIR))
  message(FATAL_ERROR "The clang plugin needs a C++ compiler and the headers of LLVM 22: "
                      "install g++ and llvm-22-dev, or set HEAPDEX_LLVM22_INCLUDE_DIR")
elseif(NOT CMAKE_CXX_COMPILER)
  message(STATUS "Not building the clang plugin: no C++ compiler was found")
  return()
endif()

enable_language(CXX)
heapdex_add_plugin(heapdex-clang 22)
foreach(release 17 18 19 20 21)
  heapdex_find_llvm_headers(${release})
  heapdex_add_plugin(heapdex-clang-${release} ${release})
endforeach()
