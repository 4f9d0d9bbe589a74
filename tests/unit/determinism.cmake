target_link_options(unit-determinism PRIVATE LINKER:--wrap=hdx_resident_size)
