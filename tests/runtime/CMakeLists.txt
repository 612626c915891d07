# The test_*.c drive the runtime through abi.h; the test_*.py run whole programs.
function(add_runtime_tests target)
    target_include_directories(runtime_${target}_support PUBLIC "${PROJECT_SOURCE_DIR}/runtime")
    target_link_libraries(runtime_${target}_support PUBLIC bsgp_${target} cmocka)
    foreach(name IN LISTS ARGN)
        set(program runtime_${target}_${name})
        add_executable(${program} test_${name}.c)
        target_link_libraries(${program} PRIVATE runtime_${target}_support)
        if(target STREQUAL cuda)
            add_gpu_test(runtime/cuda/${name} $<TARGET_FILE:${program}>)
        else()
            add_test(NAME runtime/cpu/${name} COMMAND ${program})
        endif()
        # Some tests ask for more memory than there is.
        set_tests_properties(runtime/${target}/${name} PROPERTIES TIMEOUT 60 ENVIRONMENT
                                                                  ASAN_OPTIONS=allocator_may_return_null=1)
    endforeach()
endfunction()

add_library(runtime_cpu_support STATIC spawns.c kernels.c)
add_runtime_tests(cpu spawns memory threads)

if(BSGP_HAS_CUDA)
    add_custom_command(
        OUTPUT kernels_image.h
        BYPRODUCTS kernels.fatbin
        COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --fatbin -x cu -gencode=arch=compute_75,code=compute_75
                -gencode=arch=compute_90,code=sm_90 "-I${PROJECT_SOURCE_DIR}/include"
                "${CMAKE_CURRENT_SOURCE_DIR}/kernels.c" -o kernels.fatbin
        COMMAND "${CUDAToolkit_BIN_DIR}/bin2c" --const --type longlong --name kernels_image
                kernels.fatbin > kernels_image.h
        DEPENDS kernels.c kernels.h "${PROJECT_SOURCE_DIR}/include/bsgp/abi.h"
        VERBATIM)
    add_library(runtime_cuda_support STATIC spawns.c kernels_image.h)
    target_compile_definitions(runtime_cuda_support PUBLIC ON_CUDA)
    target_include_directories(runtime_cuda_support SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
    add_runtime_tests(cuda spawns memory threads gpu)
    # It fills the GPU's memory.
    set_tests_properties(runtime/cuda/gpu PROPERTIES RUN_SERIAL ON)
endif()

add_python_tests()
