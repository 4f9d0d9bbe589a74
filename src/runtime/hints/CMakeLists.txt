if(NOT HEAPDEX_WITH_HINTS)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
heapdex_add_library(heapdex-hints SOURCES ${sources} REPLACEABLE
  DESCRIPTION "An operator new that keeps the blocks apart that clang hints to be cold")

# The program links jemalloc too, which then serves its other blocks.
heapdex_library_needs(heapdex-hints MODULES jemalloc LIBRARIES -ldl)
target_link_libraries(heapdex-hints-shared INTERFACE -ljemalloc)
set_target_properties(heapdex-hints-static PROPERTIES HEAPDEX_PUBLIC_FLAGS " -ljemalloc")

# std::bad_alloc passes through. Its callers have no sanitizer's runtime, which replaces new itself.
target_compile_options(heapdex-hints-static PRIVATE -fexceptions -fno-plt -fno-sanitize=all)
target_link_options(heapdex-hints-shared PRIVATE LINKER:-z,nodelete)

# Only C++ can catch what a new_handler throws. The shared library does without this file.
enable_language(CXX)
add_library(heapdex-hints-plain-new OBJECT plain_new.cpp)
set_target_properties(heapdex-hints-plain-new PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON)
target_include_directories(heapdex-hints-plain-new PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(heapdex-hints-plain-new PRIVATE -fno-sanitize=all)
target_sources(heapdex-hints-static PRIVATE $<TARGET_OBJECTS:heapdex-hints-plain-new>)
