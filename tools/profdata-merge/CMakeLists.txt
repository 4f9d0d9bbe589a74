file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(profdata-merge ${sources})
target_link_libraries(profdata-merge PRIVATE heapdex-console)
install(TARGETS profdata-merge)

# A folder to put first on PATH, in the build tree too. Windows gets a copy, since links there take
# a privilege.
set(swap_dir lib/heapdex/bin)
if(WIN32)
  install(PROGRAMS $<TARGET_FILE:profdata-merge> DESTINATION ${swap_dir} RENAME llvm-profdata.exe)
else()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${swap_dir})
  file(CREATE_LINK ../../../bin/profdata-merge ${PROJECT_BINARY_DIR}/${swap_dir}/llvm-profdata
       SYMBOLIC)
  # The prefix may change until the files are installed, so the link is relative.
  file(RELATIVE_PATH installed ${CMAKE_INSTALL_PREFIX}/${swap_dir}
       ${CMAKE_INSTALL_FULL_BINDIR}/profdata-merge)
  file(CREATE_LINK ${installed} ${CMAKE_CURRENT_BINARY_DIR}/llvm-profdata SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/llvm-profdata DESTINATION ${swap_dir})
endif()
