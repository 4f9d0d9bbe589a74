add_executable(profdata-merge flags.c main.c response.c)
target_link_libraries(profdata-merge PRIVATE heapdex-console)
install(TARGETS profdata-merge)
