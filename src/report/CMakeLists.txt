heapdex_library_needs(heapdex MODULES yajl libprotobuf-c libutf8proc ${HEAPDEX_REGEX_MODULE})
target_include_directories(heapdex-static SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_path(HEAPDEX_LIBIBERTY_INCLUDE_DIR libiberty/demangle.h)
find_library(HEAPDEX_LIBIBERTY iberty)
if(NOT HEAPDEX_LIBIBERTY_INCLUDE_DIR OR NOT HEAPDEX_LIBIBERTY)
  message(FATAL_ERROR "heapdex needs libiberty: run scripts/install-packages build")
endif()
target_include_directories(heapdex-static SYSTEM PRIVATE ${HEAPDEX_LIBIBERTY_INCLUDE_DIR})
cmake_path(GET HEAPDEX_LIBIBERTY PARENT_PATH folder)
heapdex_library_needs(heapdex LIBRARIES -L${folder} -liberty)

# The code for pprof's messages.
if(HEAPDEX_WITH_PPROF)
  find_program(HEAPDEX_PROTOC_C protoc-c)
  if(NOT HEAPDEX_PROTOC_C)
    message(FATAL_ERROR "heapdex needs protoc-c: run scripts/install-packages build, "
                        "or pass -DHEAPDEX_WITH_PPROF=OFF")
  endif()
  set(messages ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c.c ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c.h)
  add_custom_command(OUTPUT ${messages} DEPENDS pprof.proto VERBATIM
                     COMMAND ${HEAPDEX_PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=.
                             pprof.proto)
  add_custom_target(heapdex-pprof-messages DEPENDS ${messages})
  add_dependencies(heapdex-static heapdex-pprof-messages)
  target_sources(heapdex-static PRIVATE ${messages})
endif()

# The page as two arrays, between which the profile goes. Its style and script move into it.
set(scripts page/text.js page/heap.js page/functions.js page/profile.js page/tree.js page/search.js
            page/graph.js page/table.js page/chart.js page/page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             page/page.html page/page.css ${scripts})
file(READ page/page.html page)
file(READ page/page.css style)
set(script "")
foreach(name IN LISTS scripts)
  file(READ ${name} part)
  string(APPEND script "${part}\n")
endforeach()
string(REPLACE [[<link rel="stylesheet" href="page.css">]] "<style>\n${style}</style>" page "${page}")
string(REPLACE [[<script src="page.js">]] "<script>\n${script}" page "${page}")
string(REGEX MATCH "^(.*)\"PROFILE\"(.*)$" page "${page}")
string(HEX "${CMAKE_MATCH_1}" head)
string(HEX "${CMAKE_MATCH_2}" tail)
string(REGEX REPLACE "(..)" "0x\\1," head "${head}")
string(REGEX REPLACE "(..)" "0x\\1," tail "${tail}")
file(CONFIGURE OUTPUT page.inc CONTENT [[
static const unsigned char page_head[] = {@head@};
static const unsigned char page_tail[] = {@tail@};
]])
