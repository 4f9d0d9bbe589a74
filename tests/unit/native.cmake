# What tests/cli/test_hdx.py needs of the library.
add_executable(hdx-probe ${CMAKE_CURRENT_LIST_DIR}/../probes/hdx.c)
target_link_libraries(hdx-probe PRIVATE test-support)
