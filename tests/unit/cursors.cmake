target_link_options(unit-cursors PRIVATE LINKER:--wrap=pread64)
