// Pooled device memory, used by both peers. All their work goes to the default stream, so a
// block can be handed out again as soon as it is released, even if a kernel is still using it.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

inline void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Without nvcc this is Thrust's OpenMP back end, whose device memory is the heap.
inline char *allocate_on_device(size_t bytes) {
    char *block;
#ifdef __CUDACC__
    check(cudaMalloc(&block, bytes));
#else
    if (!(block = static_cast<char *>(std::aligned_alloc(256, bytes)))) throw std::bad_alloc();
#endif
    return block;
}

// That back end's sorts allocate from all threads at once.
inline auto lock_pool() {
#ifdef __CUDACC__
    return 0;
#else
    static std::mutex mutex;
    return std::unique_lock(mutex);
#endif
}

// A caching allocator with one free list per power of two. It never returns memory to CUDA.
class Pool {
  public:
    using value_type = char;

    char *allocate(size_t bytes) {
        [[maybe_unused]] auto lock = lock_pool();
        int bin = bin_of(bytes);
        char *block;
        if (free_[bin].empty()) {
            block = allocate_on_device(size_t(1) << bin);
        } else {
            block = free_[bin].back();
            free_[bin].pop_back();
        }
        peak_ = std::max(peak_, in_use_ += bytes);
        return block;
    }
    void deallocate(char *block, size_t bytes) {
        [[maybe_unused]] auto lock = lock_pool();
        in_use_ -= bytes;
        free_[bin_of(bytes)].push_back(block);
    }
    // The most bytes in use since the last call, as asked for and not rounded up.
    size_t take_peak() { return std::exchange(peak_, in_use_); }

  private:
    static int bin_of(size_t bytes) { return bytes <= 256 ? 8 : 64 - __builtin_clzll(bytes - 1); }

    std::vector<char *> free_[64];
    size_t in_use_ = 0, peak_ = 0;
};

inline Pool pool;

// Owns the temporary arrays of one scope and returns them to the pool when it ends.
class Scratch {
  public:
    Scratch() = default;
    Scratch(const Scratch &) = delete;
    ~Scratch() {
        for (auto [block, bytes] : blocks_) pool.deallocate(block, bytes);
    }

    // n uninitialised elements.
    template <class T> T *array(size_t n) {
        blocks_.emplace_back(pool.allocate(n * sizeof(T)), n * sizeof(T));
        return reinterpret_cast<T *>(blocks_.back().first);
    }

  private:
    std::vector<std::pair<char *, size_t>> blocks_;
};

// Waits for the device and fetches one value from it.
template <class T> T read_back(const T *device) {
    T value;
    check(cudaMemcpy(&value, device, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
}
