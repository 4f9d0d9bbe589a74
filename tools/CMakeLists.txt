file(GLOB common CONFIGURE_DEPENDS common/*.c)
add_library(heapdex-console OBJECT ${common})
target_include_directories(heapdex-console PUBLIC . ../src)
target_compile_options(heapdex-console PUBLIC ${HEAPDEX_WARNINGS})
target_link_libraries(heapdex-console PUBLIC heapdex-static)
target_sources(heapdex-console INTERFACE ${HEAPDEX_PROGRAM_RESOURCES})

# Each file in heapdex/commands/ defines NAME_command.
file(GLOB commands CONFIGURE_DEPENDS heapdex/commands/*.c)
set(lines "")
foreach(file IN LISTS commands)
  get_filename_component(name ${file} NAME_WE)
  string(APPEND lines "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.def CONTENT "${lines}")

file(GLOB sources CONFIGURE_DEPENDS heapdex/*.c heapdex/recorder/*.c)
list(APPEND sources ${commands})
list(REMOVE_ITEM sources ${HEAPDEX_UNWANTED_SOURCES})
add_executable(heapdex-program ${sources})
set_target_properties(heapdex-program PROPERTIES OUTPUT_NAME heapdex)
target_include_directories(heapdex-program PRIVATE common heapdex ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(heapdex-program PRIVATE heapdex-console)
set_target_properties(heapdex-program PROPERTIES EXPORT_NAME program)
add_executable(heapdex::program ALIAS heapdex-program)
install(TARGETS heapdex-program EXPORT heapdex)

heapdex_add_folders(*)

# They were asked for, so a parent project builds them too.
set_target_properties(heapdex-program profdata-merge PROPERTIES EXCLUDE_FROM_ALL OFF)
