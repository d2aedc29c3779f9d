#[=======================================================================[.rst:
predraw
-------

Optimizes shaders as part of a build. ``predraw --cmake-dir`` prints this
file's folder, which is the value for ``predraw_DIR``::

  find_package(predraw CONFIG REQUIRED)

  predraw_optimize(<name>
    SOURCES <file>...
    [OUTPUT_DIRECTORY <folder>] [BASE_DIRECTORY <folder>] [OUTPUTS_VARIABLE <variable>]
    [TARGET <gpu or file>...] [BIND <grant>...] [PUSH <range>] [MANIFEST] [LINK]
    [FORMAT spirv|c|num] [CONFIG <file> | NO_CONFIG]
    [INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name[=value]>...] [ENTRY <name>]
    [OPTIONS <flag>...] [DEPENDS <file or target>...] [EXCLUDE_FROM_ALL])

This adds the target ``<name>``. ``PREDRAW_EXECUTABLE`` is the command it runs.
Linking to ``predraw::bytecode`` gives a target ``predraw_bytecode.h``.
#]=======================================================================]

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "predraw needs CMake 3.20, where Make can use depfiles.")
  return()
endif()

# The functions keep these policies, whatever the project's own are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.31)

# This file is in PREFIX/lib/pythonX.Y/site-packages/predraw/cmake, or on Windows in PREFIX/Lib/site-packages/...
find_program(PREDRAW_EXECUTABLE predraw
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../Scripts"
  DOC "The predraw command")
if(NOT PREDRAW_EXECUTABLE)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "The predraw command was not found. Set PREDRAW_EXECUTABLE.")
endif()

if(NOT TARGET predraw::bytecode)
  add_library(predraw::bytecode INTERFACE IMPORTED)
  target_include_directories(predraw::bytecode INTERFACE "${CMAKE_CURRENT_LIST_DIR}/../include")
  target_link_libraries(predraw::bytecode INTERFACE $<$<BOOL:${UNIX}>:m>)
endif()

# The name that `predraw opt` gives a source's module.
function(_predraw_module_name variable source)
  string(TOLOWER "${source}" lowered)
  if(lowered MATCHES "\\.(glsl|hlsl|slang|spvasm|inc|inl|h|hpp|c|cpp)$")
    cmake_path(REMOVE_EXTENSION source LAST_ONLY)
  endif()
  if(NOT source MATCHES "\\.[sS][pP][vV]$")
    string(APPEND source ".spv")
  endif()
  set(${variable} "${source}" PARENT_SCOPE)
endfunction()

# A manifest, and every file that `--fixed-outputs` writes with it.
function(_predraw_manifest_files variable manifest format)
  string(REGEX REPLACE "(\\.spv)?(\\.inc)?\\.json$" "" stem "${manifest}")
  set(files "${manifest}" "${stem}.preamble.h")
  foreach(suffix tables.bin uniforms.bin push.bin preamble.spv preamble.bin)
    list(APPEND files "${stem}.${suffix}")
    if(NOT format STREQUAL "spirv")
      list(APPEND files "${stem}.${suffix}.inc")
    endif()
  endforeach()
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()

# The nearest predraw.toml at or above the current source folder, if there is one.
function(_predraw_find_settings variable)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  set(child "")
  while(NOT EXISTS "${folder}/predraw.toml" AND NOT folder STREQUAL child)
    set(child "${folder}")
    cmake_path(GET folder PARENT_PATH folder)
  endwhile()
  set(${variable} "" PARENT_SCOPE)
  if(EXISTS "${folder}/predraw.toml")
    set(${variable} "${folder}/predraw.toml" PARENT_SCOPE)
  endif()
  # Configure again when one comes or goes here or at the project's top.
  file(GLOB ignored CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/predraw.toml" "${PROJECT_SOURCE_DIR}/predraw.toml")
endfunction()

function(_predraw_add_command outputs inputs flags depends)
  list(GET outputs 0 first)
  string(SHA256 id "${first}")
  string(SUBSTRING "${id}" 0 16 id)
  set(state "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/predraw/${id}")
  # Make does not notice a changed command, but it does notice this file.
  file(GENERATE OUTPUT "${state}-$<CONFIG>.flags" CONTENT "${PREDRAW_EXECUTABLE}\n${inputs}\n${flags}\n")
  cmake_path(RELATIVE_PATH first BASE_DIRECTORY "${CMAKE_BINARY_DIR}" OUTPUT_VARIABLE shown)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${PREDRAW_EXECUTABLE}" opt --quiet --depfile "${state}.d" ${flags} -- ${inputs}
    DEPENDS ${inputs} ${depends} "${PREDRAW_EXECUTABLE}" "${state}-$<CONFIG>.flags"
    DEPFILE "${state}.d"
    COMMENT "Optimizing ${shown}"
    VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

function(predraw_optimize name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "MANIFEST;LINK;NO_CONFIG;EXCLUDE_FROM_ALL"
    "OUTPUT_DIRECTORY;BASE_DIRECTORY;OUTPUTS_VARIABLE;PUSH;FORMAT;CONFIG;ENTRY"
    "SOURCES;TARGET;BIND;OPTIONS;DEPENDS;INCLUDE_DIRECTORIES;DEFINITIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "predraw_optimize(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "predraw_optimize(${name}): SOURCES names no shader")
  elseif(NOT DEFINED arg_FORMAT)
    set(arg_FORMAT spirv)
  elseif(NOT arg_FORMAT MATCHES "^(spirv|c|num)$")
    message(FATAL_ERROR "predraw_optimize(${name}): FORMAT must be spirv, c or num, not ${arg_FORMAT}")
  endif()
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    # Not the target's own name, which Ninja would take for a path.
    set(arg_OUTPUT_DIRECTORY "${name}.out")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE
    OUTPUT_VARIABLE folder)
  string(REGEX REPLACE "/$" "" folder "${folder}")

  set(flags --format ${arg_FORMAT})
  if(NOT DEFINED arg_CONFIG AND NOT arg_NO_CONFIG)
    _predraw_find_settings(arg_CONFIG)
  endif()
  if(NOT "${arg_CONFIG}" STREQUAL "")
    cmake_path(ABSOLUTE_PATH arg_CONFIG NORMALIZE)
    list(APPEND flags --config "${arg_CONFIG}")
  else()
    list(APPEND flags --no-config)
  endif()
  foreach(gpu IN LISTS arg_TARGET)
    if(gpu MATCHES "\\.toml$")
      cmake_path(ABSOLUTE_PATH gpu NORMALIZE)
      list(APPEND arg_DEPENDS "${gpu}")
    endif()
    list(APPEND flags --target "${gpu}")
  endforeach()
  foreach(grant IN LISTS arg_BIND)
    list(APPEND flags --bind "${grant}")
  endforeach()
  if(DEFINED arg_PUSH)
    list(APPEND flags --push "${arg_PUSH}")
  endif()
  if(DEFINED arg_BIND OR DEFINED arg_PUSH OR arg_MANIFEST OR "${arg_OPTIONS}" MATCHES "(^|;)--extend[=;]")
    set(arg_MANIFEST TRUE)
    list(APPEND flags --fixed-outputs)
  endif()
  foreach(include IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include NORMALIZE)
    list(APPEND flags "-I${include}")
  endforeach()
  foreach(definition IN LISTS arg_DEFINITIONS)
    list(APPEND flags "-D${definition}")
  endforeach()
  if(DEFINED arg_ENTRY)
    list(APPEND flags --entry "${arg_ENTRY}")
  endif()
  list(APPEND flags ${arg_OPTIONS})

  set(inputs "")
  set(all_outputs "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME relative)
    if(DEFINED arg_BASE_DIRECTORY AND NOT arg_LINK)
      cmake_path(ABSOLUTE_PATH arg_BASE_DIRECTORY NORMALIZE)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${arg_BASE_DIRECTORY}" OUTPUT_VARIABLE relative)
      if(relative MATCHES "^(\\.\\./|$)")
        message(FATAL_ERROR "predraw_optimize(${name}): ${source} is not under BASE_DIRECTORY")
      endif()
    endif()
    _predraw_module_name(module "${folder}/${relative}")
    if(NOT arg_FORMAT STREQUAL "spirv")
      string(APPEND module ".inc")
    endif()
    if(DEFINED "source of ${module}")
      message(FATAL_ERROR "predraw_optimize(${name}): two sources would both become ${module}; give BASE_DIRECTORY")
    endif()
    set("source of ${module}" "${source}")
    set(outputs "${module}")
    if(NOT arg_LINK)
      if(arg_MANIFEST)
        _predraw_manifest_files(files "${module}.json" ${arg_FORMAT})
        list(APPEND outputs ${files})
      endif()
      _predraw_add_command("${outputs}" "${source}" "${flags};-o;${module}" "${arg_DEPENDS}")
    endif()
    list(APPEND inputs "${source}")
    list(APPEND all_outputs ${outputs})
  endforeach()
  if(arg_LINK)
    if(arg_MANIFEST)
      _predraw_manifest_files(files "${folder}/${name}.json" ${arg_FORMAT})
      list(APPEND all_outputs ${files})
      list(APPEND flags --manifest "${folder}/${name}.json")
    endif()
    _predraw_add_command("${all_outputs}" "${inputs}" "${flags};--link;-o;${folder}/" "${arg_DEPENDS}")
  endif()

  set(all ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(all "")
  endif()
  add_custom_target(${name} ${all} DEPENDS ${all_outputs})
  set_target_properties(${name} PROPERTIES PREDRAW_OUTPUT_DIRECTORY "${folder}")
  if(DEFINED arg_OUTPUTS_VARIABLE)
    set(${arg_OUTPUTS_VARIABLE} "${all_outputs}" PARENT_SCOPE)
  endif()
endfunction()

cmake_policy(POP)
