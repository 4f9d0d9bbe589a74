# Installs the libraries and what describes them. No installed file names the prefix.

include(CMakePackageConfigHelpers)

# The libraries that `name` needs are given as flags, not as Requires.private, with which even a
# program that links the shared library would need the development files of them all.
function(heapdex_install_pkg_config name)
  get_target_property(description ${name}-static HEAPDEX_DESCRIPTION)
  get_property(public_flags TARGET ${name}-static PROPERTY HEAPDEX_PUBLIC_FLAGS)
  get_property(flags TARGET ${name}-static PROPERTY HEAPDEX_LINK_FLAGS)
  # A static library must come after all that use it, so of each flag the last stays.
  list(REVERSE flags)
  list(REMOVE_DUPLICATES flags)
  list(REVERSE flags)
  list(JOIN flags " " private_flags)

  file(RELATIVE_PATH prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" prefix ${prefix})
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

get_property(libraries GLOBAL PROPERTY HEAPDEX_LIBRARIES)
foreach(name IN LISTS libraries)
  set(targets ${name}-static)
  if(HEAPDEX_BUILD_SHARED)
    list(APPEND targets ${name}-shared)
  endif()
  install(TARGETS ${targets} EXPORT heapdex INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  heapdex_install_pkg_config(${name})
endforeach()
install(DIRECTORY include/heapdex TYPE INCLUDE)

set(plugin_dir lib/heapdex)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heapdex)
install(EXPORT heapdex NAMESPACE heapdex:: FILE heapdexTargets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/heapdexConfig.cmake.in heapdexConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS plugin_dir)
write_basic_package_version_file(heapdexConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/heapdexConfig.cmake
              ${PROJECT_BINARY_DIR}/heapdexConfigVersion.cmake DESTINATION ${package_dir})
install(FILES cmake/HeapdexProfile.cmake cmake/HeapdexTargetGraph.cmake DESTINATION ${package_dir})
