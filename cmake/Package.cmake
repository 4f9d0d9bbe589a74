# The targets `package` and `package_source`. The package is a .deb for glibc, a zip for Windows,
# and otherwise a tar archive.

if(WIN32)
  set(CPACK_GENERATOR ZIP)
elseif(HEAPDEX_HAS_GLIBC)
  set(CPACK_GENERATOR DEB)
else()
  set(CPACK_GENERATOR TGZ)
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)

# Programs that hold other libraries must come with those libraries' notices.
set(HEAPDEX_NOTICES "" CACHE PATH "A folder of notices to install with the programs")
if(HEAPDEX_NOTICES)
  install(DIRECTORY ${HEAPDEX_NOTICES}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices)
endif()

set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The heapdex project")
set(CPACK_PACKAGE_DESCRIPTION
    "Merges and reports on the profiles that compilers read: the counters of PGO and coverage,
samples (AutoFDO) and heap profiles (MemProf). It stands in for llvm-profdata.
This package has the programs, the C libraries and their headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# What linking the static libraries takes, and what the cluster merge runs on.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libxxhash-dev, libzstd-dev, libmd-dev")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS libyaml-dev zlib1g-dev libiberty-dev
       libyajl-dev libprotobuf-c-dev libutf8proc-dev libjemalloc-dev libbz2-dev liblzma-dev
       python3-distributed)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME heapdex-${PROJECT_VERSION})
string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" top "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${top}/(\\.git|build[^/]*)(/|$)" "^${top}/.*(cache|cache__)(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)

include(CPack)
