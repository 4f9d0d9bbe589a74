# The libraries that heapdex needs, as static ones, for a system whose packages Debian does not have.
# SOURCES is a folder of Debian's unpacked source packages: see scripts/build-port. Only what
# heapdex calls is compiled, and without the libraries' own configure scripts, which take minutes.
cmake_minimum_required(VERSION 3.21)
project(heapdex-dependencies LANGUAGES C)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options(-O2 -w -ffunction-sections -fdata-sections)
add_compile_definitions(NDEBUG)

# dependency(PACKAGE LIBRARY [MODULE pkg-config-name] FILES glob... [BUT regex] HEADERS glob...
#            [INTO folder] [INCLUDE folder...] [DEFINE macro...] [CFLAGS flag])
#
# Paths are within the package. It sets `source` to that.
function(dependency package library)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "MODULE;BUT;INTO;CFLAGS" "FILES;HEADERS;INCLUDE;DEFINE")
  file(GLOB source ${SOURCES}/${package}-[0-9]*)
  set(source ${source} PARENT_SCOPE)
  foreach(list FILES HEADERS INCLUDE)
    list(TRANSFORM arg_${list} PREPEND ${source}/)
  endforeach()
  file(GLOB files ${arg_FILES})
  if(arg_BUT)
    list(FILTER files EXCLUDE REGEX "/(${arg_BUT})[^/]*$")
  endif()
  file(GLOB headers ${arg_HEADERS})

  set(own ${PROJECT_BINARY_DIR}/${library})
  file(CONFIGURE OUTPUT ${own}/config.h CONTENT "")
  file(COPY ${headers} DESTINATION ${own}/include/${arg_INTO})
  add_library(${library} STATIC ${files})
  target_include_directories(${library} PRIVATE ${own} ${own}/include ${arg_INCLUDE})
  target_compile_definitions(${library} PRIVATE ${arg_DEFINE})
  target_compile_options(${library} PRIVATE ${arg_CFLAGS})
  install(TARGETS ${library} DESTINATION lib)
  install(DIRECTORY ${own}/include DESTINATION .)
  install(FILES ${source}/debian/copyright DESTINATION notices RENAME ${package}.txt)
  if(arg_MODULE)
    file(CONFIGURE OUTPUT ${arg_MODULE}.pc @ONLY CONTENT [[
Name: @package@
Description: For heapdex
Version: 0
Cflags: -I${pcfiledir}/../../include @arg_CFLAGS@
Libs: -L${pcfiledir}/.. -l@library@
]])
    install(FILES ${PROJECT_BINARY_DIR}/${arg_MODULE}.pc DESTINATION lib/pkgconfig)
  endif()
endfunction()

dependency(xxhash xxhash MODULE libxxhash FILES xxhash.c HEADERS xxhash.h)
dependency(libzstd zstd MODULE libzstd FILES lib/common/*.c lib/compress/*.c lib/decompress/*.c
           HEADERS lib/zstd.h lib/zstd_errors.h DEFINE ZSTD_DISABLE_ASM)
dependency(libmd md MODULE libmd FILES src/md5.c HEADERS include/md5.h)
# zlib takes a new clang for Apple for that of classic Mac OS, and would define fdopen() away.
dependency(zlib z MODULE zlib FILES *.c BUT gz HEADERS zlib.h zconf.h DEFINE fdopen=fdopen)
dependency(libdeflate deflate MODULE libdeflate FILES lib/*.c lib/*/*.c HEADERS libdeflate.h
           INCLUDE .)
dependency(utf8proc utf8proc MODULE libutf8proc FILES utf8proc.c HEADERS utf8proc.h
           CFLAGS -DUTF8PROC_STATIC)
dependency(protobuf-c protobuf-c MODULE libprotobuf-c FILES protobuf-c/protobuf-c.c
           HEADERS protobuf-c/protobuf-c.h INTO protobuf-c)
dependency(yajl yajl MODULE yajl FILES src/*.c BUT "yajl_(tree|version)" HEADERS src/api/*.h
           INTO yajl)
dependency(libyaml yaml MODULE yaml-0.1 FILES src/*.c HEADERS include/yaml.h
           CFLAGS -DYAML_DECLARE_STATIC DEFINE YAML_VERSION_STRING="" YAML_VERSION_MAJOR=0
           YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0)
dependency(libiberty iberty
           FILES libiberty/cp-demangle.c libiberty/cp-demint.c libiberty/rust-demangle.c
                 libiberty/safe-ctype.c
           HEADERS include/demangle.h include/libiberty.h include/ansidecl.h INTO libiberty
           INCLUDE include DEFINE HAVE_STDLIB_H HAVE_STRING_H HAVE_LIMITS_H HAVE_DECL_BASENAME=1)

set(lzma_folders api common check lz lzma rangecoder simple delta)
list(TRANSFORM lzma_folders PREPEND src/liblzma/)
list(TRANSFORM lzma_folders APPEND /*.c OUTPUT_VARIABLE lzma_files)
dependency(xz-utils lzma MODULE liblzma FILES ${lzma_files}
           BUT ".*(encoder|_mt|small|tablegen)|hardware|outqueue" HEADERS src/liblzma/api/lzma.h
           INCLUDE src/common ${lzma_folders} CFLAGS -DLZMA_API_STATIC
           DEFINE HAVE_STDBOOL_H HAVE_STDINT_H HAVE_INTTYPES_H HAVE_CHECK_CRC32 HAVE_CHECK_CRC64
                  HAVE_CHECK_SHA256 HAVE_DECODERS HAVE_DECODER_LZMA1 HAVE_DECODER_LZMA2
                  HAVE_DECODER_X86 HAVE_DECODER_ARM64)
install(DIRECTORY ${source}/src/liblzma/api/lzma DESTINATION include)

# Windows lacks <regex.h>.
if(WIN32)
  dependency(tre tre MODULE regex FILES lib/reg*.c lib/tre-*.c BUT tre-match-approx
             HEADERS lib/regex.h lib/tre.h DEFINE TRE_REGEX_T_FIELD=value HAVE_ISASCII HAVE_ISBLANK)
  file(CONFIGURE OUTPUT tre/include/tre-config.h CONTENT [[
#define HAVE_SYS_TYPES_H 1
#define TRE_VERSION ""
]])
endif()
