# bsgp_sort itself, on each target, against a plain stable sort.
add_executable(sort_cpu test_sort.c checker.c keys.c)
target_link_libraries(sort_cpu PRIVATE bsgp_cpu cmocka)
add_test(NAME sort.cpu COMMAND sort_cpu)
add_test(NAME sort.cpu_seven_threads COMMAND sort_cpu "*shapes*")
set_tests_properties(sort.cpu_seven_threads
                     PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=7;OMP_WAIT_POLICY=passive")

if(BSGP_HAS_CUDA)
    add_executable(sort_cuda test_sort.c checker.c keys.c)
    add_executable(sort_cuda_large test_large.c checker.c keys.c)
    foreach(program IN ITEMS cuda cuda_large)
        target_link_libraries(sort_${program} PRIVATE bsgp_cuda cmocka)
        add_test(NAME sort.${program} COMMAND sort_${program})
        set_tests_properties(sort.${program} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
    endforeach()
endif()
