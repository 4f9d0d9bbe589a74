pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support})
target_include_directories(test-support PUBLIC . ../src)
target_compile_definitions(test-support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test-support PUBLIC -Wall $<$<BOOL:${HEAPDEX_WERROR}>:-Werror>)
target_link_libraries(test-support PUBLIC $<TARGET_NAME_IF_EXISTS:heapdex-record-static>
                      heapdex-static PkgConfig::CRITERION)
# Criterion finds its tests in a section that nothing refers to.
target_link_options(test-support PUBLIC LINKER:--no-gc-sections)

# One program for each file in unit/. If it needs more, unit/NAME.cmake says so.
file(GLOB suites CONFIGURE_DEPENDS unit/*.c)
foreach(file IN LISTS suites)
  get_filename_component(name ${file} NAME_WE)
  add_executable(unit-${name} ${file})
  target_link_libraries(unit-${name} PRIVATE test-support)
endforeach()
file(GLOB additions CONFIGURE_DEPENDS unit/*.cmake)
foreach(file IN LISTS additions)
  include(${file})
endforeach()

# fault-sweep fails each call of a merge in turn. NAME-faulty is the program NAME with one fault.
file(STRINGS faults/inject.c wraps REGEX "^WRAP\\(")
list(TRANSFORM wraps REPLACE "^[^,]*, ([^,]*),.*" "LINKER:--wrap=\\1")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults/inject.c)
add_library(fault-injection OBJECT faults/inject.c)
target_include_directories(fault-injection PRIVATE ../include)
target_link_options(fault-injection INTERFACE ${wraps})

add_executable(fault-sweep faults/sweep.c)
target_link_libraries(fault-sweep PRIVATE fault-injection heapdex-static)
target_include_directories(fault-sweep PRIVATE ../src)
target_link_options(fault-sweep PRIVATE LINKER:--wrap=hdx_spool_new,--wrap=hdx_spool_set_budget)
add_executable(heapdex-faulty $<TARGET_OBJECTS:heapdex-program>)
target_link_libraries(heapdex-faulty PRIVATE fault-injection heapdex-console heapdex-static)

add_executable(listings-probe probes/listings.c)
target_link_libraries(listings-probe PRIVATE heapdex-static)
