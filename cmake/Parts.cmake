# The parts that a build can leave out, with the libraries that only they need.

# heapdex_part(NAME DEFAULT HELP [SOURCES glob... STAND_IN file...] [KEEPS file...] [MODULES name...])
#
# Without the part, the stand-in takes the place of its sources, and says what the build lacks.
function(heapdex_part name default help)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;STAND_IN;KEEPS;MODULES")
  option(HEAPDEX_WITH_${name} "${help}" ${default})
  set(unwanted ${arg_STAND_IN})
  if(arg_SOURCES AND NOT HEAPDEX_WITH_${name})
    file(GLOB unwanted CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${arg_SOURCES})
    list(REMOVE_ITEM unwanted ${arg_STAND_IN} ${arg_KEEPS})
    set(HEAPDEX_UNWANTED_MODULES ${HEAPDEX_UNWANTED_MODULES} ${arg_MODULES} PARENT_SCOPE)
  endif()
  list(TRANSFORM unwanted PREPEND ${PROJECT_SOURCE_DIR}/)
  set(HEAPDEX_UNWANTED_SOURCES ${HEAPDEX_UNWANTED_SOURCES} ${unwanted} PARENT_SCOPE)
endfunction()

# What runs inside a profiled program leans on glibc's loader, and on the processor.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(__GLIBC__ stdio.h HEAPDEX_HAS_GLIBC)
set(has_runtime OFF)
if(HEAPDEX_HAS_GLIBC AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  set(has_runtime ON)
endif()

heapdex_part(RECORDER ${has_runtime} "heapdex-record and `heapdex record`"
             SOURCES tools/heapdex/commands/record.c tools/heapdex/recorder/*.c
             STAND_IN tools/heapdex/recorder/absent.c)
heapdex_part(HINTS ${has_runtime} "heapdex-hints, which needs jemalloc")
heapdex_part(YAML ON "Reading YAML, which needs libyaml" MODULES yaml-0.1
             SOURCES src/heap/yaml/events.c src/heap/yaml/feed.c src/heap/yaml/read*.c
                     src/heap/yaml/values.c
             STAND_IN src/heap/yaml/absent.c)
heapdex_part(SYMBOLIZER ON "Turning addresses into frames, which needs liblzma" MODULES liblzma
             SOURCES src/heap/symbolize/*.c src/report/llvm/debug_info.c
             KEEPS src/heap/symbolize/places.c
             STAND_IN src/heap/symbolize/absent.c src/report/llvm/debug_info_absent.c)
heapdex_part(PPROF ON "The export for pprof, which needs protobuf-c" MODULES libprotobuf-c
             SOURCES src/report/print/pprof.c STAND_IN src/report/print/pprof_absent.c)

if((HEAPDEX_WITH_RECORDER OR HEAPDEX_WITH_HINTS) AND NOT has_runtime)
  message(FATAL_ERROR "The recorder and the hints need glibc on x86-64 or AArch64: "
                      "pass -DHEAPDEX_WITH_RECORDER=OFF -DHEAPDEX_WITH_HINTS=OFF")
endif()
