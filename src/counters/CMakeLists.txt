# At -O2, gcc does not unroll the inner loop of xxHash.
set_source_files_properties(raw/signature.c TARGET_DIRECTORY heapdex-static
                            PROPERTIES COMPILE_OPTIONS -funroll-loops)
