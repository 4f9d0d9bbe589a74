# Each NAME.c here is the program fuzz-NAME. Without libFuzzer it replays the files that it is given.

file(GLOB support CONFIGURE_DEPENDS support/*.c)
if(HEAPDEX_FUZZ)
  list(FILTER support EXCLUDE REGEX "/replay\\.c$")
endif()
add_library(fuzz-support STATIC ${support})
target_include_directories(fuzz-support PUBLIC . ../src ../tests)
target_compile_options(fuzz-support PUBLIC -Wall $<$<BOOL:${HEAPDEX_WERROR}>:-Werror>)
target_link_libraries(fuzz-support PUBLIC heapdex-static)
target_link_options(fuzz-support PUBLIC $<$<BOOL:${HEAPDEX_FUZZ}>:-fsanitize=fuzzer>)

file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(file IN LISTS targets)
  get_filename_component(name ${file} NAME_WE)
  add_executable(fuzz-${name} ${file})
  target_link_libraries(fuzz-${name} PRIVATE fuzz-support)
endforeach()
file(GLOB additions CONFIGURE_DEPENDS *.cmake)
foreach(file IN LISTS additions)
  include(${file})
endforeach()

# Saves the recordings that fuzz-recording starts from.
add_executable(recording-seeder ../tests/programs/record/pool.c)
target_link_libraries(recording-seeder PRIVATE heapdex-record-static)
