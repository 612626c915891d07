# Each folder holds one kind of test. Those that need a GPU have the label gpu, and exit with 77,
# which CTest reports as skipped, where there is none.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(cmocka UNKNOWN IMPORTED)
set_target_properties(cmocka PROPERTIES IMPORTED_LOCATION "${CMOCKA_LIBRARY}"
                                        INTERFACE_INCLUDE_DIRECTORIES "${CMOCKA_INCLUDE_DIR}")

# add_gpu_test(<name> <command>...)
function(add_gpu_test name)
    add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}"
                                  "${PROJECT_SOURCE_DIR}/tests/support/with_gpu.py" ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endfunction()

# Registers each test_*.py of this folder. Those named test_gpu*.py need a GPU.
function(add_python_tests)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME suite)
    file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
    foreach(script IN LISTS scripts)
        string(REGEX REPLACE "^.*/test_(.*)\\.py$" "${suite}/\\1" name "${script}")
        if(NOT name MATCHES "/gpu")
            add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}" "${script}")
        elseif(BSGP_HAS_CUDA)
            add_gpu_test(${name} "${Python3_EXECUTABLE}" "${script}")
        else()
            continue()
        endif()
        set(environment "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support" PYTHONDONTWRITEBYTECODE=1
                        "BSGP_BUILD=${PROJECT_BINARY_DIR}" "CMAKE_COMMAND=${CMAKE_COMMAND}")
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
    endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()
