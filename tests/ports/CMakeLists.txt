# The C tests that need no Criterion, and so run on every system.

add_executable(port-system system.c ${HEAPDEX_PROGRAM_RESOURCES})
target_include_directories(port-system PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(port-system PRIVATE ${HEAPDEX_WARNINGS})
target_link_libraries(port-system PRIVATE heapdex-static)
