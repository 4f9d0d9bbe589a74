# The script looks for heapdex beside itself, in the build tree too.
configure_file(heapdex-cluster-merge ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heapdex-cluster-merge COPYONLY)
install(PROGRAMS heapdex-cluster-merge TYPE BIN)
