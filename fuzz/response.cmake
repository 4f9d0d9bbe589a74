set(parser ${PROJECT_SOURCE_DIR}/tools/profdata-merge/response.c)
target_sources(fuzz-response PRIVATE ${parser})
target_include_directories(fuzz-response PRIVATE ${PROJECT_SOURCE_DIR}/tools)
set_source_files_properties(${parser} PROPERTIES
  COMPILE_OPTIONS "-U_FILE_OFFSET_BITS;-Dfopen=open_input")
