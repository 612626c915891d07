/* All that generated kernels use on the GPU. */
#pragma once

/* Generated code has labels and variables that only some of its forms use. */
#pragma nv_diag_suppress 111, 128, 177, 186, 549, 550, 940, 39, 61, 62, 63, 68, 69, 514, 20054

#include "atomics.cuh"
#include "group.cuh"
#include "histogram.cuh"
#include "ordered_sums.cuh"
#include "records.cuh"
#include "reduce.cuh"
#include "scan.cuh"
#include "scatter.cuh"
#include "stream_cache.cuh"
#include "worklist.cuh"
