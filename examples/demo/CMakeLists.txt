# A project of its own, which uses an installed heapdex. docs/guide.md walks through it.
cmake_minimum_required(VERSION 3.21)
project(server LANGUAGES CXX)
find_package(heapdex REQUIRED)

add_executable(server-instrumented server.cpp buffer.cpp)
heapdex_instrument(server-instrumented)

heapdex_merge_runs(server-profile TARGETS server-instrumented OUTPUT server.hdx
                   OPTIONS --cold-lifetime 1)

add_executable(server EXCLUDE_FROM_ALL server.cpp buffer.cpp)
heapdex_use_profile(server PROFILE server.hdx ALLOCATOR THINLTO COLD_LIFETIME 1)
