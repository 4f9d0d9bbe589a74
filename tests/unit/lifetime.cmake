target_link_options(unit-lifetime PRIVATE LINKER:--wrap=hdx_symbolize LINKER:--build-id)
target_compile_options(unit-lifetime PRIVATE -g)
