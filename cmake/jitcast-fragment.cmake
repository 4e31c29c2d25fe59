#[[
jitcast_add_fragment(<target> NAME <name> SOURCE <file> ARCH <arch>
                     [DEFINES <X=Y>...] [INCLUDE_DIRS <dir>...] [OPTIONS <word>...] [TOOLKIT <dir>]
                     [TARGET <name>] [MANIFEST <file>])

Compiles a fragment to LTO-IR at build time and embeds it in <target>, whose sources may then include
"<name>.hpp" and call `jitcast::Fragment <name>()`. It links for <arch> and every later architecture.
With TARGET, it is built for that target of the manifest or the configuration, and pinned to it.
]]
function(jitcast_add_fragment target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;SOURCE;ARCH;TOOLKIT;TARGET;MANIFEST" "DEFINES;INCLUDE_DIRS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "jitcast_add_fragment: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET jitcast::program)
    message(FATAL_ERROR "jitcast_add_fragment needs the jitcast program: configure jitcast with -DJITCAST_PROGRAM=ON")
  endif()
  foreach(key NAME SOURCE ARCH)
    if("${arg_${key}}" STREQUAL "")
      message(FATAL_ERROR "jitcast_add_fragment needs ${key}")
    endif()
  endforeach()
  if(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "jitcast_add_fragment: NAME must be that of a C++ function, not \"${arg_NAME}\"")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/jitcast-fragments/${target}")
  file(CONFIGURE OUTPUT "${folder}/${arg_NAME}.hpp" @ONLY CONTENT [[
// Made by jitcast_add_fragment.
#pragma once

#include <jitcast/request.hpp>

jitcast::Fragment @arg_NAME@();
]])
  list(TRANSFORM arg_DEFINES PREPEND "--option=--define-macro=")
  list(TRANSFORM arg_INCLUDE_DIRS PREPEND "--option=--include-path=")
  list(TRANSFORM arg_OPTIONS PREPEND "--option=")
  if(NOT DEFINED arg_TARGET)
    set(arg_TARGET default) # Not one that the builder's environment chooses.
  endif()
  foreach(key TOOLKIT TARGET MANIFEST)
    string(TOLOWER ${key} flag)
    if(DEFINED arg_${key})
      list(APPEND arg_OPTIONS "--${flag}=${arg_${key}}")
    endif()
  endforeach()
  # It runs at every build, because only jitcast knows all that the fragment depends on. While that stays the
  # same, the run is a hit in an archive of the build's own, and the source keeps its time.
  set(source "${folder}/${arg_NAME}.cpp")
  add_custom_target(${target}_${arg_NAME}_fragment
    COMMAND jitcast::program compile "${arg_SOURCE}" --arch "${arg_ARCH}" ${arg_DEFINES} ${arg_INCLUDE_DIRS}
            ${arg_OPTIONS} --archive "${folder}/archive" --embed ${arg_NAME} -o "${source}.new"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${source}.new" "${source}"
    BYPRODUCTS "${source}" "${source}.new"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking the fragment ${arg_NAME}"
    VERBATIM)
  add_dependencies(${target} ${target}_${arg_NAME}_fragment)
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
