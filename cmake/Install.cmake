# `cmake --install`, and the .deb that `cpack` makes of it. Layout.cmake installs each resource and plugin.
include(CMakePackageConfigHelpers)

# The first entry serves the build tree and agents' sandboxes, and the second an installation.
opsmith_install(opsmith bin "$ORIGIN/lib/opsmith;$ORIGIN/../lib/opsmith")
opsmith_install(opsmith-worker lib/opsmith "$ORIGIN")

# A GCC that is newer than the system's brings its own runtime, which the installation must then carry.
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE file
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${file} file)
  if(EXISTS ${file} AND NOT file MATCHES "^(/usr)?/lib")
    install(FILES ${file} DESTINATION lib/opsmith RENAME ${library})
  endif()
endforeach()

install(DIRECTORY examples docs/example-plugin DESTINATION share/opsmith ${OPSMITH_INSTALL_PATTERNS})
install(FILES README.md CHANGELOG.md DESTINATION share/doc/opsmith)
install(DIRECTORY docs DESTINATION share/doc/opsmith ${OPSMITH_INSTALL_PATTERNS})

add_custom_command(OUTPUT opsmith.1 COMMAND opsmith manual > opsmith.1 DEPENDS opsmith)
add_custom_target(manual ALL DEPENDS opsmith.1)
install(FILES ${PROJECT_BINARY_DIR}/opsmith.1 DESTINATION share/man/man1)
install(FILES src/cli/completions/opsmith.bash DESTINATION share/bash-completion/completions RENAME opsmith)
install(FILES src/cli/completions/opsmith.fish DESTINATION share/fish/vendor_completions.d)
# zsh looks in the first, but Debian's looks under /usr only in the second.
foreach(folder site-functions vendor-completions)
  install(FILES src/cli/completions/opsmith.zsh DESTINATION share/zsh/${folder} RENAME _opsmith)
endforeach()

# For plugins' authors: find_package(opsmith).
set(interface ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
file(STRINGS src/plugin/interface.h stamped REGEX "define OPSMITH_INTERFACE_VERSION \"${interface}\"")
if(NOT stamped)
  message(FATAL_ERROR "OPSMITH_INTERFACE_VERSION in src/plugin/interface.h must be \"${interface}\"")
endif()
set_target_properties(opsmith_sdk PROPERTIES EXPORT_NAME sdk)
# The installed headers stay within C++20, as plugins of earlier releases are built that way.
target_compile_features(opsmith_sdk INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
install(TARGETS opsmith_sdk EXPORT opsmith-targets DESTINATION lib/opsmith INCLUDES DESTINATION include/opsmith)
include(cmake/Headers.cmake)
install(EXPORT opsmith-targets NAMESPACE opsmith:: DESTINATION lib/cmake/opsmith)
# A plugin's source builds with the release that it asks for and with later ones. Its built library does not carry
# over: the engine checks that by the stamp in plugin/interface.h.
write_basic_package_version_file(opsmith-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/opsmith-config.cmake ${PROJECT_BINARY_DIR}/opsmith-config-version.cmake DESTINATION lib/cmake/opsmith)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "opsmith <opsmith@localhost>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "has coding agents port, optimize and differentiate operators")
set(CPACK_PACKAGE_DESCRIPTION "Agents only write kernels. opsmith builds each one, runs it in a sandbox,
compares it with fp64 truth, times it and judges it.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${OPSMITH_OPEN_TO_ALL})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# dpkg-shlibdeps finds the libraries. These are the programs that the default target runs.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, g++ (>= 4:12), mold")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libfmt-dev, nlohmann-json3-dev, ocl-icd-opencl-dev, python3, slurm-client")
include(CPack)
