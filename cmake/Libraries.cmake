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
  list(REMOVE_ITEM arg_SOURCES ${HEAPDEX_UNWANTED_SOURCES})
  add_library(${name}-static STATIC ${arg_SOURCES} ${arg_OBJECTS})
  target_include_directories(${name}-static PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name}-static PRIVATE ${HEAPDEX_WARNINGS})
  set_target_properties(${name}-static PROPERTIES HEAPDEX_DESCRIPTION "${arg_DESCRIPTION}")

  add_library(${name}-shared SHARED $<TARGET_OBJECTS:${name}-static> ${arg_OBJECTS})
  if(NOT HEAPDEX_BUILD_SHARED)
    set_target_properties(${name}-shared PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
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
  if(HEAPDEX_BUILD_SHARED)
    add_library(heapdex::${name} ALIAS ${name}-shared)
  else()
    add_library(heapdex::${name} ALIAS ${name}-static)
  endif()
  add_library(heapdex::${name}-static ALIAS ${name}-static)
  set_property(GLOBAL APPEND PROPERTY HEAPDEX_LIBRARIES ${name})
  heapdex_library_needs(${name} LIBRARIES -pthread ${HEAPDEX_SYSTEM_LIBRARIES})
endfunction()

function(heapdex_list_api result)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/include/heapdex/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(names "")
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "\nHDX_API [^(;]*[(]" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *\n](hdx_[a-z0-9_]+)[(]" "\\1")
    list(APPEND names ${declarations})
  endforeach()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# The libraries have functions in common, so each binds to its own: a process may load several.
function(heapdex_limit_exports target)
  if(APPLE) # which binds so anyway, and exports what is visible
    return()
  endif()
  set(exports "${ARGN}")
  if(WIN32)
    # Nothing is hidden there. With dllexport, what links the static library would export it too.
    heapdex_list_api(exports)
    target_link_options(${target} PRIVATE LINKER:--export-all-symbols)
  elseif(NOT exports)
    set(exports hdx_*)
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${script} @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()

# heapdex_library_needs(NAME [MODULES pkg-config-name...] [LIBRARIES link-flag...])
#
# The static library names them by link flags, with what they need in turn. The linker then takes
# static or shared ones as it is told, and a project needs only those of the targets that it uses.
function(heapdex_library_needs name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "MODULES;LIBRARIES")
  list(REMOVE_ITEM arg_MODULES ${HEAPDEX_UNWANTED_MODULES})
  set(flags "")
  foreach(module IN LISTS arg_MODULES)
    set(found heapdex_${module})
    pkg_check_modules(${found} QUIET ${module})
    if(NOT ${found}_FOUND)
      message(FATAL_ERROR "${name} needs ${module}, which pkg-config does not find: run "
                          "scripts/install-packages build, or see the options in docs/building.md")
    endif()
    target_include_directories(${name}-static SYSTEM PRIVATE ${${found}_INCLUDE_DIRS})
    target_compile_options(${name}-static PRIVATE ${${found}_CFLAGS_OTHER})
    target_link_libraries(${name}-shared PRIVATE ${${found}_LINK_LIBRARIES})
    list(APPEND flags ${${found}_STATIC_LDFLAGS})
  endforeach()
  # Naming the system's own folders would put them before those of the project that links this.
  list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE usual)
  list(REMOVE_ITEM flags ${usual})
  list(REMOVE_ITEM arg_LIBRARIES ${usual})
  # yajl's pkg-config file does not know that its static library has another name.
  if(yajl IN_LIST arg_MODULES)
    find_library(HEAPDEX_STATIC_YAJL yajl_s HINTS ${heapdex_yajl_LIBRARY_DIRS})
    if(HEAPDEX_STATIC_YAJL)
      list(TRANSFORM flags REPLACE "^-lyajl$" -lyajl_s)
    endif()
  endif()
  target_link_libraries(${name}-shared PRIVATE ${arg_LIBRARIES})
  target_link_libraries(${name}-static INTERFACE ${flags} ${arg_LIBRARIES})
  set_property(TARGET ${name}-static APPEND PROPERTY HEAPDEX_LINK_FLAGS ${flags} ${arg_LIBRARIES})
endfunction()
