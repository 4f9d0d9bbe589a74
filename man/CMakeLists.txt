find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
  message(STATUS "No man pages: making them takes Python 3.9 and running the built programs")
  return()
endif()

set(pages ${CMAKE_CURRENT_BINARY_DIR}/pages)
file(GLOB inputs CONFIGURE_DEPENDS *.in ../include/heapdex/*.h)
add_custom_command(
  OUTPUT ${pages}/man3/heapdex.3
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${pages}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
          ${PROJECT_SOURCE_DIR}/include/heapdex $<TARGET_FILE_DIR:heapdex-program> ${pages}
          ${PROJECT_VERSION}
  DEPENDS generate.py ${inputs} heapdex-program profdata-merge
          ../tools/cluster/heapdex-cluster-merge
  COMMENT "Writing the man pages")
add_custom_target(heapdex-man ALL DEPENDS ${pages}/man3/heapdex.3)
install(DIRECTORY ${pages}/ TYPE MAN)
