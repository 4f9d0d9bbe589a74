# Calls that take a target and its libraries from instrumentation to a build with hints. They hold the flags
# whose absence clang passes over in silence. docs/guide.md shows them at work.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21...3.25)
include(${CMAKE_CURRENT_LIST_DIR}/HeapdexTargetGraph.cmake)

# Gives the release of the clang that compiles C++, or else C.
function(_heapdex_find_clang out)
  foreach(language CXX C)
    if(CMAKE_${language}_COMPILER_LOADED)
      if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
        message(FATAL_ERROR "heapdex: heap profiles need clang, but the ${language} compiler is "
                            "${CMAKE_${language}_COMPILER}")
      endif()
      string(REGEX MATCH "^[0-9]+" release "${CMAKE_${language}_COMPILER_VERSION}")
      set(${out} ${release} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "heapdex: enable C or CXX first")
endfunction()

# Checks what cmake_parse_arguments() left under the prefix `arg`. ARGN are the required keywords.
function(_heapdex_check_arguments caller)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(keyword IN LISTS ARGN arg_KEYWORDS_MISSING_VALUES)
    if(NOT DEFINED arg_${keyword})
      message(FATAL_ERROR "${caller}: ${keyword} needs a value")
    endif()
  endforeach()
endfunction()

# A target may hold assembly too, whose compiler knows none of these flags.
function(_heapdex_compile_options target)
  list(TRANSFORM ARGN REPLACE "^.+$" "$<$<COMPILE_LANGUAGE:C,CXX>:\\0>" OUTPUT_VARIABLE options)
  target_compile_options(${target} PRIVATE ${options})
endfunction()

function(_heapdex_instrument_one target)
  set_property(TARGET ${target} PROPERTY HEAPDEX_ROLE instrumented)
  # The folder of the runs is not named here: under LTO, objects that differ in it do not link.
  _heapdex_compile_options(${target} -fmemory-profile -g -fdebug-info-for-profiling
    -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls)
  # A program that links an instrumented library needs the runtime as well.
  target_link_options(${target} INTERFACE -fmemory-profile LINKER:--build-id)
  _heapdex_link_options(${target} -fmemory-profile LINKER:--build-id)
endfunction()

# Each instrumented object names a folder, and the first one counts. So that is an empty one, which
# stays out of LTO. As a link option it comes before those of object libraries too.
function(_heapdex_name_run_dir target runs)
  set(suffix c)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(suffix cpp)
  endif()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-heapdex-runs.${suffix}")
  file(CONFIGURE OUTPUT "${source}" CONTENT "extern int heapdex_runs;\n")
  set(first ${target}-heapdex-runs)
  add_library(${first} OBJECT EXCLUDE_FROM_ALL "${source}")
  set_target_properties(${first} PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${first} PRIVATE -fno-lto "-fmemory-profile=${runs}" -w)
  target_link_options(${target} BEFORE PRIVATE $<TARGET_OBJECTS:${first}>)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS $<TARGET_OBJECTS:${first}>)
  add_dependencies(${target} ${first})
endfunction()

# heapdex_instrument(TARGET [LIBRARIES] [RUN_DIR dir])
#
# Builds TARGET so that each run leaves a raw profile in RUN_DIR: by default TARGET.runs, in the
# current build folder. LIBRARIES covers its static and object libraries too.
function(heapdex_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg LIBRARIES RUN_DIR "")
  _heapdex_check_arguments(heapdex_instrument)
  _heapdex_find_clang(release)
  _heapdex_instrument_one(${target})
  _heapdex_at_the_end(_heapdex_cover_libraries ${target} instrumented ${arg_LIBRARIES}
                      _heapdex_instrument_one)

  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "EXECUTABLE" AND NOT DEFINED arg_RUN_DIR)
    return()
  endif()
  if(NOT DEFINED arg_RUN_DIR)
    set(arg_RUN_DIR ${target}.runs)
  endif()
  get_filename_component(runs "${arg_RUN_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  file(MAKE_DIRECTORY "${runs}")
  if(type STREQUAL "EXECUTABLE")
    _heapdex_name_run_dir(${target} "${runs}")
  else()
    _heapdex_compile_options(${target} "-fmemory-profile=${runs}")
  endif()
  set_target_properties(${target} PROPERTIES HEAPDEX_RUN_DIR "${runs}")
endfunction()

# heapdex_merge_runs(NAME TARGETS target... OUTPUT file [RUNS path...] [OPTIONS flag...])
#
# Adds the target NAME, which merges the runs of the instrumented programs and shared libraries in
# TARGETS. RUNS replaces their RUN_DIRs, and OPTIONS go to `heapdex merge`. OUTPUT is touched only
# if its content changes.
function(heapdex_merge_runs name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "TARGETS;RUNS;OPTIONS")
  _heapdex_check_arguments(heapdex_merge_runs TARGETS OUTPUT)
  set(binaries "")
  set(runs "")
  foreach(target IN LISTS arg_TARGETS)
    list(APPEND binaries --binary $<TARGET_FILE:${target}>)
    get_property(folder TARGET ${target} PROPERTY HEAPDEX_RUN_DIR)
    list(APPEND runs ${folder})
  endforeach()
  list(REMOVE_DUPLICATES runs)
  if(DEFINED arg_RUNS)
    set(runs ${arg_RUNS})
  elseif(NOT runs)
    message(FATAL_ERROR "heapdex_merge_runs: call heapdex_instrument() first, or give RUNS")
  endif()

  _heapdex_add_writer(${name} "${arg_OUTPUT}" "Merging the runs" merge ${runs} ${binaries}
                      ${arg_OPTIONS})
endfunction()

# Adds a target that runs heapdex with ARGN, and touches `output` only if its content changes.
function(_heapdex_add_writer name output doing)
  get_filename_component(output "${output}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(file_name "${output}" NAME)
  set(fresh "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-${file_name}")
  add_custom_target(${name}
    COMMAND heapdex::program ${ARGN} -o "${fresh}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${fresh}" "${output}"
    COMMAND "${CMAKE_COMMAND}" -E remove "${fresh}"
    COMMENT "${doing} into ${file_name}" VERBATIM)
endfunction()

# heapdex_repair_profile(NAME PROFILE file AGAINST target... OUTPUT file [DIFF file]
#                        [OPTIONS flag...])
#
# Adds the target NAME, which fits PROFILE to the targets in AGAINST: builds of today's source that
# do not themselves use OUTPUT. OUTPUT is touched only if its content changes.
function(heapdex_repair_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROFILE;OUTPUT;DIFF" "AGAINST;OPTIONS")
  _heapdex_check_arguments(heapdex_repair_profile PROFILE AGAINST OUTPUT)
  foreach(target IN LISTS arg_AGAINST)
    list(APPEND arg_OPTIONS --against $<TARGET_FILE:${target}>)
    _heapdex_add_debug_info(${target})
    _heapdex_at_the_end(_heapdex_add_debug_info_to_libraries ${target})
  endforeach()
  if(DEFINED arg_DIFF)
    list(APPEND arg_OPTIONS --diff "${arg_DIFF}")
  endif()
  _heapdex_add_writer(${name} "${arg_OUTPUT}" "Repairing the profile" repair "${arg_PROFILE}"
                      ${arg_OPTIONS})
endfunction()

function(_heapdex_add_debug_info target)
  _heapdex_compile_options(${target} -g -fdebug-info-for-profiling)
endfunction()

function(_heapdex_add_debug_info_to_libraries target)
  _heapdex_libraries_of(libraries ${target})
  foreach(library IN LISTS libraries)
    get_property(type TARGET ${library} PROPERTY TYPE)
    get_property(imported TARGET ${library} PROPERTY IMPORTED)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$" AND NOT imported)
      _heapdex_add_debug_info(${library})
    endif()
  endforeach()
endfunction()

function(_heapdex_find_plugin out)
  get_property(release GLOBAL PROPERTY HEAPDEX_CLANG)
  set(name heapdex-clang-${release})
  if(release EQUAL 22)
    set(name heapdex-clang)
  endif()
  if(NOT TARGET ${name} AND NOT EXISTS "${HEAPDEX_PLUGIN_DIR}/${name}.so")
    message(FATAL_ERROR "heapdex_use_profile: there is no plugin for clang ${release} in "
                        "${HEAPDEX_PLUGIN_DIR}: merge to a .profdata file instead of an .hdx file")
  endif()
  set(${out} ${name} PARENT_SCOPE)
endfunction()

# The plugin learns of the profile from the environment. So does ccache, which must not answer
# with objects of an older profile.
function(_heapdex_load_plugin target profile)
  get_property(HEAPDEX_PLUGIN_DIR GLOBAL PROPERTY HEAPDEX_PLUGIN_DIR)
  _heapdex_find_plugin(plugin)
  if(TARGET ${plugin})
    add_dependencies(${target} ${plugin})
  endif()
  _heapdex_compile_options(${target} "-fpass-plugin=${HEAPDEX_PLUGIN_DIR}/${plugin}.so")
  foreach(language C CXX)
    get_property(launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
                 env "HEAPDEX_PROFILE=${profile}" "CCACHE_EXTRAFILES=${profile}" ${launcher})
  endforeach()
endfunction()

# The linker clones by context and only then rewrites the calls. A compile that rewrote them first
# would leave it nothing to clone.
function(_heapdex_hint_at_link target)
  _heapdex_compile_options(${target} -flto=thin)
  # Nothing calls a hinted operator new before that, so LTO would discard one that it is given.
  _heapdex_link_options(${target} -flto=thin -fuse-ld=lld
    -Wl,-mllvm,-enable-memprof-context-disambiguation -Wl,-mllvm,-optimize-hot-cold-new
    -Wl,-mllvm,-supports-hot-cold-new "LINKER:--undefined-glob=*__hot_cold_t*")
endfunction()

# Whether the project builds `target` with LTO, by CMake's property or by a flag of its own.
function(_heapdex_has_lto out target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  get_property(ipo TARGET ${target} PROPERTY INTERPROCEDURAL_OPTIMIZATION)
  get_property(config_ipo TARGET ${target} PROPERTY INTERPROCEDURAL_OPTIMIZATION_${config})
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  set(${out} FALSE PARENT_SCOPE)
  if(ipo OR config_ipo OR "${options} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" MATCHES -flto)
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()

# ARGN are further flags for the compiler. The target that a library is hinted for decides on LTO.
function(_heapdex_hint_one target profile with_lto allocator)
  set_property(TARGET ${target} PROPERTY HEAPDEX_ROLE hinted)
  if(profile MATCHES "\\.hdx$")
    _heapdex_load_plugin(${target} "${profile}")
  else()
    _heapdex_compile_options(${target} "-fmemory-profile-use=${profile}")
  endif()
  # OBJECT_DEPENDS would also bind the instrumented target, which has the same sources.
  _heapdex_compile_options(${target} -g -fdebug-info-for-profiling
                           "SHELL:-Xclang \"-fdepfile-entry=${profile}\"" ${ARGN})
  if(with_lto)
    _heapdex_hint_at_link(${target})
  else()
    _heapdex_compile_options(${target} "SHELL:-mllvm -optimize-hot-cold-new")
  endif()
  if(allocator)
    _heapdex_link_allocator(${target})
  endif()
endfunction()

# By its files, since an imported target is known only below the folder that found it.
function(_heapdex_note_allocator)
  get_property(imported TARGET heapdex::heapdex-hints PROPERTY IMPORTED)
  set(library heapdex::heapdex-hints)
  if(imported)
    get_property(library TARGET heapdex::heapdex-hints PROPERTY LOCATION)
  endif()
  set_property(GLOBAL PROPERTY HEAPDEX_ALLOCATOR "${library}" -ljemalloc)
endfunction()

# It goes first, before any other allocator. target_link_libraries() cannot put it there, and would
# clash with a project that calls it without PRIVATE.
function(_heapdex_link_allocator target)
  get_property(allocator GLOBAL PROPERTY HEAPDEX_ALLOCATOR)
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    get_property(others TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${target} PROPERTY ${property} ${allocator} ${others})
  endforeach()
  _heapdex_list_targets(targets "${CMAKE_SOURCE_DIR}")
  foreach(taker IN LISTS targets)
    get_property(sources TARGET ${taker} PROPERTY SOURCES)
    if("$<TARGET_OBJECTS:${target}>" IN_LIST sources)
      _heapdex_link_allocator(${taker})
    endif()
  endforeach()
endfunction()

# heapdex_use_profile(TARGET PROFILE file [LIBRARIES] [ALLOCATOR] [THINLTO]
#                     [COLD_LIFETIME seconds] [COLD_DENSITY density])
#
# Builds TARGET with hints, and again whenever PROFILE changes. An .hdx file is read by the plugin
# and any other by clang itself. LIBRARIES covers its static and object libraries too, and ALLOCATOR
# links heapdex-hints. THINLTO, which the project's own LTO implies, tells cold from not cold across
# files and links with lld.
function(heapdex_use_profile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "THINLTO;LIBRARIES;ALLOCATOR"
                        "PROFILE;COLD_LIFETIME;COLD_DENSITY" "")
  _heapdex_check_arguments(heapdex_use_profile PROFILE)
  _heapdex_find_clang(release)
  get_filename_component(profile "${arg_PROFILE}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  set(options "")
  if(DEFINED arg_COLD_LIFETIME)
    list(APPEND options "SHELL:-mllvm -memprof-ave-lifetime-cold-threshold=${arg_COLD_LIFETIME}")
  endif()
  if(DEFINED arg_COLD_DENSITY)
    list(APPEND options
         "SHELL:-mllvm -memprof-lifetime-access-density-cold-threshold=${arg_COLD_DENSITY}")
  endif()
  _heapdex_has_lto(with_lto ${target})
  if(arg_THINLTO)
    set(with_lto TRUE)
  endif()
  # The libraries are covered from the top folder, which may know neither of these.
  set_property(GLOBAL PROPERTY HEAPDEX_PLUGIN_DIR "${HEAPDEX_PLUGIN_DIR}")
  set_property(GLOBAL PROPERTY HEAPDEX_CLANG ${release})
  if(arg_ALLOCATOR)
    _heapdex_note_allocator()
  endif()
  set(settings "${profile}" ${with_lto} ${arg_ALLOCATOR} ${options})
  _heapdex_hint_one(${target} ${settings})
  _heapdex_at_the_end(_heapdex_cover_libraries ${target} hinted ${arg_LIBRARIES} _heapdex_hint_one
                      ${settings})
endfunction()
