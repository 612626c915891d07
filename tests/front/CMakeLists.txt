add_python_tests()
if(BSGP_HAS_CUDA)
    # The stacks of large_values.bsgp take 53 GB on an H100.
    set_tests_properties(front/gpu_programs PROPERTIES RUN_SERIAL ON)
endif()

add_library(front_scratch STATIC scratch.c)
target_link_libraries(front_scratch PUBLIC bsgp_compiler)
target_compile_definitions(front_scratch
                           PRIVATE BSGP_INCLUDE_DIRECTORY="${PROJECT_SOURCE_DIR}/include")

add_executable(front_origins test_origins.c)
target_link_libraries(front_origins PRIVATE front_scratch cmocka)
add_test(NAME front/origins COMMAND front_origins)

# The fuzzer needs clang. It is not a test, and is built only when it is asked for.
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    add_executable(front_fuzzer EXCLUDE_FROM_ALL fuzz.c)
    target_link_libraries(front_fuzzer PRIVATE front_scratch)
    target_link_options(front_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
