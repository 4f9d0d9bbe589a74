# An installed library is two targets, NAME-static and NAME-shared, and a pkg-config file.
# Sources and compile options go on NAME-static alone: NAME-shared links the same objects.

find_package(PkgConfig REQUIRED)

set(HEAPDEX_ABI_VERSION 0)

# heapdex_add_library(NAME DESCRIPTION text SOURCES file... [OBJECTS object...] [EXPORTS glob...]
#                     [REPLACEABLE])
#
# OBJECTS are those of another library that this one holds too. The shared library exports the
# HDX_API functions that match EXPORTS; by default, all. With REPLACEABLE it exports all that is
# visible, without a version and open to interposing, as C++'s operators must be.
function(heapdex_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg REPLACEABLE DESCRIPTION "SOURCES;OBJECTS;EXPORTS")
  add_library(${name}-static STATIC ${arg_SOURCES} ${arg_OBJECTS})
  target_include_directories(${name}-static PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name}-static PRIVATE ${HEAPDEX_WARNINGS})
  set_target_properties(${name}-static PROPERTIES HEAPDEX_DESCRIPTION "${arg_DESCRIPTION}")

  add_library(${name}-shared SHARED $<TARGET_OBJECTS:${name}-static> ${arg_OBJECTS})
  add_dependencies(${name}-shared ${name}-static)
  set_target_properties(${name}-shared PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE C
                        VERSION ${PROJECT_VERSION} SOVERSION ${HEAPDEX_ABI_VERSION})
  if(NOT arg_REPLACEABLE)
    heapdex_limit_exports(${name}-shared ${arg_EXPORTS})
  endif()

  foreach(target ${name}-static ${name}-shared)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endforeach()
  add_library(heapdex::${name} ALIAS ${name}-shared)
  add_library(heapdex::${name}-static ALIAS ${name}-static)
  set_property(GLOBAL APPEND PROPERTY HEAPDEX_LIBRARIES ${name})
  heapdex_library_needs(${name} LIBRARIES -pthread)
endfunction()

# The libraries have functions in common, so each binds to its own: a process may load several.
function(heapdex_limit_exports target)
  set(exports "${ARGN}")
  if(NOT exports)
    set(exports hdx_*)
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${script} @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()

# heapdex_library_needs(NAME [MODULES pkg-config-name...] [LIBRARIES link-flag...])
#
# The installed package names them by link flags, so that it asks for no library but those of the
# targets that a project uses.
function(heapdex_library_needs name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "MODULES;LIBRARIES")
  foreach(module IN LISTS arg_MODULES)
    set(found heapdex_${module})
    pkg_check_modules(${found} QUIET ${module})
    if(NOT ${found}_FOUND)
      message(FATAL_ERROR "${name} needs ${module}, which pkg-config does not find: "
                          "run scripts/install-packages build")
    endif()
    target_include_directories(${name}-static SYSTEM PRIVATE ${${found}_INCLUDE_DIRS})
    target_link_libraries(${name}-shared PRIVATE ${${found}_LINK_LIBRARIES})
    target_link_libraries(${name}-static INTERFACE
                          "$<BUILD_INTERFACE:${${found}_LINK_LIBRARIES}>"
                          "$<INSTALL_INTERFACE:${${found}_LDFLAGS}>")
  endforeach()
  target_link_libraries(${name}-shared PRIVATE ${arg_LIBRARIES})
  target_link_libraries(${name}-static INTERFACE ${arg_LIBRARIES})
  set_property(TARGET ${name}-static APPEND PROPERTY HEAPDEX_MODULES ${arg_MODULES})
  set_property(TARGET ${name}-static APPEND PROPERTY HEAPDEX_LINK_FLAGS ${arg_LIBRARIES})
endfunction()
