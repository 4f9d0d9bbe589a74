file(GLOB sources CONFIGURE_DEPENDS *.c)
heapdex_add_library(heapdex-record SOURCES ${sources} EXPORTS hdx_recorder_*
  OBJECTS "$<FILTER:$<TARGET_OBJECTS:heapdex-reader-static>,INCLUDE,/src/base/>"
  DESCRIPTION "Records heap profiles from inside a program")
heapdex_library_needs(heapdex-record MODULES libunwind)

# Fork and exit handlers point into the library, so it is never unloaded. A program may hold its
# own copy of hdx_recorder_session, which the library must then use in spite of -Bsymbolic.
target_link_options(heapdex-record-shared PRIVATE LINKER:-z,nodelete
                    LINKER:--export-dynamic-symbol=hdx_recorder_session)
