target_link_options(unit-recorder_life PRIVATE
  LINKER:--wrap=clock_gettime,--wrap=mmap64,--wrap=madvise
  LINKER:--wrap=pthread_atfork,--wrap=atexit)
