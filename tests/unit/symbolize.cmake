pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
target_compile_options(unit-symbolize PRIVATE -g)
target_link_libraries(unit-symbolize PRIVATE PkgConfig::LIBDW)

add_executable(frames-probe ${CMAKE_CURRENT_LIST_DIR}/../probes/frames.c)
target_link_libraries(frames-probe PRIVATE test-support)
