# Installs the headers of the steps and the trace hook, and what find_package reads.
include(GNUInstallDirs)
set(include_dir "${CMAKE_INSTALL_INCLUDEDIR}/poll_by_poll")
set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/poll_by_poll")

file(GLOB folders RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "step[0-9][0-9]_*")
install(DIRECTORY ${folders} trace DESTINATION "${include_dir}"
        FILES_MATCHING PATTERN "*.h" PATTERN demo EXCLUDE PATTERN exercises EXCLUDE PATTERN kv EXCLUDE)
install(FILES tools/trace/trace.h DESTINATION "${include_dir}/tools/trace")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set_target_properties(poll_by_poll_rt PROPERTIES EXPORT_NAME rt)
install(TARGETS poll_by_poll_rt EXPORT poll_by_poll-targets INCLUDES DESTINATION "${include_dir}")
install(EXPORT poll_by_poll-targets NAMESPACE poll_by_poll:: DESTINATION "${package_dir}")
install(FILES cmake/poll_by_poll-config.cmake DESTINATION "${package_dir}")
