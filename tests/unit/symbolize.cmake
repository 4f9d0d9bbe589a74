target_compile_options(unit-symbolize PRIVATE -g)
target_link_options(unit-symbolize PRIVATE LINKER:--wrap=dwarf_new_oom_handler,--wrap=dwarf_ranges)
