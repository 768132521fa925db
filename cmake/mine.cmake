# Puts a folder that leads to the learner's finished files ahead of the reference on the include path.
set(POLL_BY_POLL_REFERENCE "" CACHE STRING "Exercises to set aside, as in step03/map,step02/waker")

file(GLOB files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "step*/exercises/*.h")
set(exercises "")
foreach(file IN LISTS files)
  string(REGEX REPLACE "/exercises/(.*)[.]h$" "/\\1" exercise "${file}")
  if(EXISTS "${PROJECT_SOURCE_DIR}/${exercise}.h") # Not a repair, or a header of the learner's own.
    list(APPEND exercises "${exercise}")
    # Any edit may be the one that finishes an exercise.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}" "${exercise}.h")
  endif()
endforeach()

set(folder "${PROJECT_BINARY_DIR}/mine")
file(REMOVE_RECURSE "${folder}")
execute_process(COMMAND bash tools/bazel/mine.sh --into "${folder}" "${POLL_BY_POLL_REFERENCE}" ${exercises}
                WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(poll_by_poll_rt BEFORE INTERFACE "${folder}")
