if(HEAPDEX_SANITIZE MATCHES thread)
  target_sources(test-support INTERFACE support/arena/placement.c)
endif()
