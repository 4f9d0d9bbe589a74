file(GLOB sources CONFIGURE_DEPENDS *.c)
heapdex_add_library(heapdex-hints SOURCES ${sources} REPLACEABLE
  DESCRIPTION "An operator new that keeps the blocks apart that clang hints to be cold")

# The program links jemalloc too, which then serves its other blocks.
heapdex_library_needs(heapdex-hints MODULES jemalloc LIBRARIES ${CMAKE_DL_LIBS})
target_link_libraries(heapdex-hints-shared INTERFACE -ljemalloc)
set_target_properties(heapdex-hints-static PROPERTIES HEAPDEX_PUBLIC_FLAGS " -ljemalloc")

# std::bad_alloc passes through. Its callers have no sanitizer's runtime, which replaces new itself.
target_compile_options(heapdex-hints-static PRIVATE -fexceptions -fno-plt -fno-sanitize=all)
target_link_options(heapdex-hints-shared PRIVATE LINKER:-z,nodelete)
