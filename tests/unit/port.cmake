target_link_options(unit-port PRIVATE LINKER:--wrap=malloc)

add_executable(sections-probe ${CMAKE_CURRENT_LIST_DIR}/../probes/sections.c)
target_link_libraries(sections-probe PRIVATE test-support)
