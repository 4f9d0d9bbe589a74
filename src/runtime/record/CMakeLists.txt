if(NOT HEAPDEX_WITH_RECORDER)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
heapdex_add_library(heapdex-record SOURCES ${sources} EXPORTS hdx_recorder_*
  OBJECTS "$<FILTER:$<TARGET_OBJECTS:heapdex-reader-static>,INCLUDE,/src/(base|port)/>"
  DESCRIPTION "Records heap profiles from inside a program")

# Binding a function at its first call would take kilobytes of the caller's stack.
target_compile_options(heapdex-record-static PRIVATE -fno-plt)
target_link_options(heapdex-record-shared PRIVATE LINKER:-z,now)

# Fork and exit handlers point into the library, so it is never unloaded. A program may hold its
# own copy of hdx_recorder_session, which the library must then use in spite of -Bsymbolic.
target_link_options(heapdex-record-shared PRIVATE LINKER:-z,nodelete
                    LINKER:--export-dynamic-symbol=hdx_recorder_session)

# For exchanging two words in one step. The shim takes these too.
set(HEAPDEX_RECORDER_FLAGS "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mcx16>" CACHE INTERNAL "")
target_compile_options(heapdex-record-static PRIVATE ${HEAPDEX_RECORDER_FLAGS})
