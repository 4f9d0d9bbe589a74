file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(profdata-merge ${sources})
target_link_libraries(profdata-merge PRIVATE heapdex-console)
install(TARGETS profdata-merge)
