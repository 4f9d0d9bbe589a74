# The targets `package`, a .deb, and `package_source`, an archive.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The heapdex project")
set(CPACK_PACKAGE_DESCRIPTION
    "Turns the raw heap profiles of clang's MemProf into one profile for the compiler,
and reports on them. This package has the programs, the C libraries and their headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# What linking the static libraries takes, and what the cluster merge runs on.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libxxhash-dev, libzstd-dev, libmd-dev")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS libelf-dev libyaml-dev zlib1g-dev libiberty-dev
       libyajl-dev libprotobuf-c-dev libutf8proc-dev libjemalloc-dev libbz2-dev liblzma-dev
       python3-distributed)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME heapdex-${PROJECT_VERSION})
string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" top "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${top}/(\\.git|build[^/]*)(/|$)" "^${top}/.*(cache|cache__)(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)

include(CPack)
