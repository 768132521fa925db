# The runtime as a header-only library, poll_by_poll::rt. See docs/build-on-it.md.
# The course itself, with its demos and checks, is built by Bazel.
cmake_minimum_required(VERSION 3.21...3.25)
project(poll_by_poll LANGUAGES CXX)

option(POLL_BY_POLL_INSTALL "Install the headers and the package files" ${PROJECT_IS_TOP_LEVEL})
option(POLL_BY_POLL_MINE "Use your finished exercises in place of the reference" OFF)

find_package(Threads REQUIRED)

add_library(poll_by_poll_rt INTERFACE)
add_library(poll_by_poll::rt ALIAS poll_by_poll_rt)
target_compile_features(poll_by_poll_rt INTERFACE cxx_std_23)
target_include_directories(poll_by_poll_rt INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_link_libraries(poll_by_poll_rt INTERFACE Threads::Threads)

if(POLL_BY_POLL_MINE AND POLL_BY_POLL_INSTALL)
  message(FATAL_ERROR "Only the reference can be installed. For POLL_BY_POLL_MINE, take the "
                      "course into your project by FetchContent or add_subdirectory.")
elseif(POLL_BY_POLL_MINE)
  include(cmake/mine.cmake)
elseif(POLL_BY_POLL_INSTALL)
  include(cmake/install.cmake)
endif()
