target_link_options(unit-port PRIVATE LINKER:--wrap=malloc)
