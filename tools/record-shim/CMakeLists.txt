if(NOT HEAPDEX_WITH_RECORDER)
  return()
endif()

# The shim is loaded into programs that have no sanitizer runtime, so it has a copy of the recorder
# that is never instrumented. Hidden inside it, that copy is apart from any that a program links.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-ffunction-sections;-fdata-sections"
                         LINK_OPTIONS LINKER:--gc-sections)

file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/src/runtime/record/*.c)
foreach(name buffer env error file merge_sort output replace scanner set sink vec)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/src/base/${name}.c)
endforeach()
list(APPEND sources ${HEAPDEX_PORT_SOURCES})
list(FILTER sources EXCLUDE REGEX "/program\\.c$")

# To optimize across files, clang needs a linker plugin or lld, which may be missing.
string(COMPARE EQUAL ${CMAKE_C_COMPILER_ID} GNU has_ipo)

add_library(heapdex-record-shim MODULE ${sources})
set_target_properties(heapdex-record-shim PROPERTIES PREFIX "" INTERPROCEDURAL_OPTIMIZATION ${has_ipo}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/heapdex)
target_include_directories(heapdex-record-shim PRIVATE
                           .. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(heapdex-record-shim PRIVATE HDX_API=)
# operator new throws through the shim's frames.
target_compile_options(heapdex-record-shim PRIVATE ${HEAPDEX_WARNINGS} -fexceptions
                       ${HEAPDEX_RECORDER_FLAGS}
                       $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_link_options(heapdex-record-shim PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs)
target_link_libraries(heapdex-record-shim PRIVATE -pthread ${CMAKE_DL_LIBS})

install(TARGETS heapdex-record-shim DESTINATION lib/heapdex)
add_dependencies(heapdex-program heapdex-record-shim)
