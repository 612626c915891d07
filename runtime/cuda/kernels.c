/* Loading and launching kernels, and polling for the results that they post. */
#include "common/error.h"
#include "common/target.h"
#include "cuda/context.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* About 0.1 ms of polling. Asking CUDA more often would delay small results. */
enum { POLLS_PER_QUERY = 1 << 17 };

/* With fewer blocks each thread adds up so many values that a floating sum loses accuracy. */
enum { LEAST_PARTIAL_SUMS = 384 };

typedef struct {
    _Atomic int resident_blocks; /* zero until the kernel is ready on the device */
    int spare_shared_bytes;
    bool may_overlap; /* it can be set up while the kernel before it drains */
} kernel_on_device;

typedef struct {
    cudaKernel_t handle;
    kernel_on_device devices[BSGP_MOST_DEVICES];
} loaded_kernel;

static pthread_mutex_t loading_lock = PTHREAD_MUTEX_INITIALIZER;

static cudaError_t load(bsgp_kernel *kernel) {
    bsgp_module *module = kernel->module;
    cudaError_t result;
    if (!module->loaded) {
        cudaLibrary_t library;
        result = cudaLibraryLoadData(&library, module->image, NULL, NULL, 0, NULL, NULL, 0);
        if (result != cudaSuccess) return result;
        module->loaded = library;
    }
    cudaKernel_t handle;
    result = cudaLibraryGetKernel(&handle, module->loaded, kernel->name);
    if (result != cudaSuccess) return result;
    loaded_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded) return cudaErrorMemoryAllocation;
    loaded->handle = handle;
    __atomic_store_n(&kernel->loaded, loaded, __ATOMIC_RELEASE);
    return cudaSuccess;
}

/* Leaves resident_blocks zero if the kernel does not fit the device. */
static cudaError_t fit(bsgp_kernel *kernel, const bsgp_device_facts *device, size_t *shared_bytes) {
    loaded_kernel *loaded = kernel->loaded;
    kernel_on_device *fitted = &loaded->devices[device->ordinal];
    const void *function = loaded->handle;
    struct cudaFuncAttributes attributes;
    int per_multiprocessor;
    cudaError_t result = cudaFuncGetAttributes(&attributes, function);
    if (result != cudaSuccess || fitted->resident_blocks) return result;
    *shared_bytes = attributes.sharedSizeBytes + (size_t)kernel->shared_bytes;
    if (*shared_bytes > (size_t)device->shared_bytes_per_block) return cudaSuccess;
    fitted->spare_shared_bytes = device->shared_bytes_per_block - (int)*shared_bytes;
    int most = kernel->shared_bytes_per_rank ? fitted->spare_shared_bytes : kernel->shared_bytes;
    if (most > attributes.maxDynamicSharedSizeBytes)
        result = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    if (result == cudaSuccess)
        result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &per_multiprocessor, function, kernel->block, (size_t)kernel->shared_bytes);
    if (result != cudaSuccess) return result;
    /* Code for an older architecture has no griddepcontrol.wait, wherever it runs. */
    fitted->may_overlap = attributes.ptxVersion >= 90;
    int blocks = per_multiprocessor * device->multiprocessors;
    if (blocks && kernel->schedule == BSGP_COOPERATIVE)
        blocks = device->multiprocessors < BSGP_MOST_COOPERATING ? device->multiprocessors
                                                                 : BSGP_MOST_COOPERATING;
    fitted->resident_blocks = blocks;
    return cudaSuccess;
}

static int resident_blocks(bsgp_kernel *kernel, int device) {
    const loaded_kernel *loaded = __atomic_load_n(&kernel->loaded, __ATOMIC_ACQUIRE);
    return loaded ? loaded->devices[device].resident_blocks : 0;
}

static int prepare(bsgp_context *context, bsgp_kernel *kernel) {
    const bsgp_device_facts *device = &bsgp_cuda(context)->gpu->facts;
    size_t shared_bytes = 0;
    pthread_mutex_lock(&loading_lock);
    cudaError_t result = kernel->loaded ? cudaSuccess : load(kernel);
    if (result == cudaSuccess && kernel->module->has_recursion)
        result = bsgp_make_room_for_recursion(bsgp_cuda(context)->gpu);
    if (result == cudaSuccess) result = fit(kernel, device, &shared_bytes);
    pthread_mutex_unlock(&loading_lock);
    if (bsgp_check_cuda(context->latest_site, result)) return 1;
    if (resident_blocks(kernel, context->device)) return 0;
    return bsgp_raise(BSGP_ERROR_CUDA, context->latest_site,
                      "a block of %d threads and %zu bytes of shared memory does not fit this GPU, "
                      "which has %d bytes for a block",
                      kernel->block, shared_bytes, device->shared_bytes_per_block);
}

/* Counts the gaps in the last sheet too. */
static bsgp_i64 count_states(const bsgp_kernel *kernel, bsgp_i64 tiles) {
    enum { SECTOR_BYTES = 32, LINE_BYTES = 128 };
    if (!kernel->state_bytes || kernel->state_bytes >= LINE_BYTES) return tiles;
    if (tiles <= BSGP_FEW_TILES)
        return kernel->state_bytes < SECTOR_BYTES ? tiles * SECTOR_BYTES / kernel->state_bytes
                                                  : tiles;
    bsgp_i64 sharers = LINE_BYTES / kernel->state_bytes,
             rest = tiles % (BSGP_STATE_LINES * sharers);
    return tiles - rest + (rest < BSGP_STATE_LINES ? rest : BSGP_STATE_LINES) * sharers;
}

int bsgp_target_shape(bsgp_context *context, bsgp_kernel *kernel, bsgp_i64 tiles, bsgp_i64 *blocks,
                      bsgp_i64 *states) {
    int resident;
    while (!(resident = resident_blocks(kernel, context->device)))
        if (prepare(context, kernel)) return 1;
    if (kernel->schedule == BSGP_RESIDENT) resident *= (LEAST_PARTIAL_SUMS - 1) / resident + 1;
    *blocks = kernel->schedule != BSGP_BLOCK_PER_TILE && tiles > resident ? resident : tiles;
    *states = kernel->schedule == BSGP_COOPERATIVE ? *blocks + kernel->spare_states
                                                   : count_states(kernel, tiles);
    if (*blocks <= INT_MAX) return 0;
    return bsgp_raise(BSGP_ERROR_PROGRAM, context->latest_site,
                      "too many threads: this kernel can run at most %lld",
                      (bsgp_i64)INT_MAX * kernel->tile);
}

int bsgp_target_launch(bsgp_context *context, bsgp_kernel *kernel, bsgp_grid *parameters,
                       bsgp_i64 blocks) {
    const loaded_kernel *loaded = kernel->loaded;
    cudaLaunchAttribute attribute = {0};
    cudaLaunchConfig_t launch = {.gridDim = {(unsigned)blocks, 1, 1},
                                 .blockDim = {(unsigned)kernel->block, 1, 1},
                                 .dynamicSmemBytes = (size_t)kernel->shared_bytes,
                                 .stream = bsgp_use_stream(context),
                                 .attrs = &attribute};
    if (kernel->schedule == BSGP_COOPERATIVE) {
        bsgp_i64 share = (parameters->size + 32 * blocks - 1) / (32 * blocks) * 32;
        bsgp_i64 cache_bytes = share * kernel->shared_bytes_per_rank;
        int spare = loaded->devices[context->device].spare_shared_bytes;
        /* What does not fit streams through the L1 cache, which has the rest of that memory. */
        if (cache_bytes)
            launch.dynamicSmemBytes = (size_t)(cache_bytes <= spare ? cache_bytes : spare * 5 / 7);
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
        launch.numAttrs = 1;
    } else if (loaded->devices[context->device].may_overlap) {
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
        launch.numAttrs = 1;
    }
    void *arguments[] = {parameters};
    return bsgp_check_cuda(context->latest_site,
                           cudaLaunchKernelExC(&launch, loaded->handle, arguments));
}

/* False if the stream has ended, or died, without the word. */
static bool poll_word(cudaStream_t stream, const bsgp_u64 *mail, bsgp_u32 ticket, bsgp_u32 *value) {
    do {
        for (int i = 0; i < POLLS_PER_QUERY; i++) {
            bsgp_u64 word = __atomic_load_n(mail, __ATOMIC_ACQUIRE);
            if (word >> 32 != ticket) continue;
            *value = (bsgp_u32)word;
            return true;
        }
    } while (cudaStreamQuery(stream) == cudaErrorNotReady);
    return false;
}

int bsgp_target_await(bsgp_frame *frame, bsgp_u32 ticket, size_t offset, void *to, size_t bytes) {
    bsgp_context *context = frame->context;
    bsgp_u32 value;
    for (size_t done = 0; done < bytes; done += sizeof value) {
        const bsgp_u64 *mail = frame->mail + (offset + done) / sizeof value;
        if (!poll_word(context->stream, mail, ticket, &value))
            return bsgp_target_copy(context, NULL, to, frame->results + offset, bytes);
        memcpy((char *)to + done, &value,
               bytes - done < sizeof value ? bytes - done : sizeof value);
    }
    return 0;
}
