# Three calls that take a target from instrumentation to a build with hints. They hold the flags
# whose absence clang passes over in silence. docs/guide.md shows them at work.

include_guard(GLOBAL)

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

# heapdex_instrument(TARGET [RUN_DIR dir])
#
# Builds TARGET so that each run leaves a raw profile in RUN_DIR: by default TARGET.runs, in the
# current build folder.
function(heapdex_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" RUN_DIR "")
  _heapdex_check_arguments(heapdex_instrument)
  _heapdex_find_clang(release)
  _heapdex_compile_options(${target} -g -fdebug-info-for-profiling -fno-omit-frame-pointer
                           -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls)
  # A program that links an instrumented library needs the runtime as well.
  target_link_options(${target} PUBLIC -fmemory-profile LINKER:--build-id)

  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "EXECUTABLE" AND NOT DEFINED arg_RUN_DIR)
    _heapdex_compile_options(${target} -fmemory-profile)
    return()
  endif()
  if(NOT DEFINED arg_RUN_DIR)
    set(arg_RUN_DIR ${target}.runs)
  endif()
  get_filename_component(runs "${arg_RUN_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  file(MAKE_DIRECTORY "${runs}")
  _heapdex_compile_options(${target} "-fmemory-profile=${runs}")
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

  get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(file_name "${output}" NAME)
  set(fresh "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-${file_name}")
  add_custom_target(${name}
    COMMAND heapdex::program merge ${runs} ${binaries} ${arg_OPTIONS} -o "${fresh}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${fresh}" "${output}"
    COMMAND "${CMAKE_COMMAND}" -E remove "${fresh}"
    COMMENT "Merging the runs into ${file_name}" VERBATIM)
endfunction()

function(_heapdex_find_plugin out)
  _heapdex_find_clang(release)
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
  get_target_property(type ${target} TYPE)
  set(scope PRIVATE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set(scope INTERFACE)
  endif()
  target_link_options(${target} ${scope} -flto=thin -fuse-ld=lld
                      -Wl,-mllvm,-enable-memprof-context-disambiguation
                      -Wl,-mllvm,-optimize-hot-cold-new -Wl,-mllvm,-supports-hot-cold-new)
  # Nothing calls a hinted operator new before that, so LTO would discard one that it is given.
  target_link_options(${target} ${scope} "LINKER:--undefined-glob=*__hot_cold_t*")
endfunction()

# heapdex_use_profile(TARGET PROFILE file [THINLTO] [COLD_LIFETIME seconds] [COLD_DENSITY density])
#
# Builds TARGET with hints, and again whenever PROFILE changes. An .hdx file is read by the plugin
# and any other by clang itself. THINLTO, which INTERPROCEDURAL_OPTIMIZATION implies, tells cold
# from not cold across files and links with lld.
function(heapdex_use_profile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg THINLTO "PROFILE;COLD_LIFETIME;COLD_DENSITY" "")
  _heapdex_check_arguments(heapdex_use_profile PROFILE)
  _heapdex_find_clang(release)
  get_filename_component(profile "${arg_PROFILE}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(profile MATCHES "\\.hdx$")
    _heapdex_load_plugin(${target} "${profile}")
  else()
    _heapdex_compile_options(${target} "-fmemory-profile-use=${profile}")
  endif()

  # OBJECT_DEPENDS would also bind the instrumented target, which has the same sources.
  set(options -g -fdebug-info-for-profiling "SHELL:-Xclang \"-fdepfile-entry=${profile}\"")
  if(DEFINED arg_COLD_LIFETIME)
    list(APPEND options "SHELL:-mllvm -memprof-ave-lifetime-cold-threshold=${arg_COLD_LIFETIME}")
  endif()
  if(DEFINED arg_COLD_DENSITY)
    list(APPEND options
         "SHELL:-mllvm -memprof-lifetime-access-density-cold-threshold=${arg_COLD_DENSITY}")
  endif()

  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  get_target_property(ipo ${target} INTERPROCEDURAL_OPTIMIZATION)
  get_target_property(config_ipo ${target} INTERPROCEDURAL_OPTIMIZATION_${config})
  if(arg_THINLTO OR ipo OR config_ipo)
    _heapdex_hint_at_link(${target})
  else()
    list(APPEND options "SHELL:-mllvm -optimize-hot-cold-new")
  endif()
  _heapdex_compile_options(${target} ${options})
endfunction()
