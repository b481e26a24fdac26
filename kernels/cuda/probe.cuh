// Goes before a user's sources, and has the compiler describe each entry in variables that the loader reads from the cubin.
// Every name here starts with kfarm_, since a user's macros are in force where the templates are used.
struct __half;
struct __nv_bfloat16;
struct CUstream_st;

// NVRTC has no math.h, which nvcc includes by itself.
#if defined(__CUDACC_RTC__) && !defined(INFINITY)
#define INFINITY __int_as_float(0x7f800000)
#endif

// A kernel whose address device code takes is compiled to slower code. So only a pass that is thrown away does that,
// to learn its symbol. The real pass of nvcc instantiates it from the host, and NVRTC has a call for both.
#if defined(__CUDACC_RTC__)
#define KFARM_NAME(variable, ...)
#elif defined(KFARM_FIND_SYMBOLS)
#define KFARM_NAME(variable, ...) __device__ auto variable = __VA_ARGS__;
#else
#define KFARM_NAME(variable, ...) auto variable = __VA_ARGS__;
#endif

// The codes index parameterTypes, and a pointer adds 128.
template <class T, bool = __is_enum(T)> struct kfarm_type { static constexpr unsigned char code = 0; };
template <class T> struct kfarm_type<T, true> : kfarm_type<__underlying_type(T)> {};
template <class T> struct kfarm_type<const T, false> : kfarm_type<T> {};
template <class T> struct kfarm_type<T*, false> { static constexpr unsigned char code = kfarm_type<T>::code < 128 ? 128 + kfarm_type<T>::code : 128; };
template <class T> struct kfarm_type<T* __restrict__, false> : kfarm_type<T*> {};
#define KFARM_TYPE(T, CODE) template <> struct kfarm_type<T, false> { static constexpr unsigned char code = CODE; };
KFARM_TYPE(bool, 1) KFARM_TYPE(char, 2) KFARM_TYPE(signed char, 2) KFARM_TYPE(unsigned char, 3)
KFARM_TYPE(short, 4) KFARM_TYPE(unsigned short, 5) KFARM_TYPE(int, 6) KFARM_TYPE(unsigned, 7)
KFARM_TYPE(long, 8) KFARM_TYPE(long long, 8) KFARM_TYPE(unsigned long, 9) KFARM_TYPE(unsigned long long, 9)
KFARM_TYPE(__half, 10) KFARM_TYPE(__nv_bfloat16, 11) KFARM_TYPE(float, 12) KFARM_TYPE(double, 13) KFARM_TYPE(CUstream_st, 14)

// The first byte is never zero, or the variable would have no bytes in the cubin.
template <int N> struct kfarm_signature { unsigned char codes[1 + N]; };
template <class R, class... A> __host__ __device__ constexpr kfarm_signature<sizeof...(A)> kfarm_describe(R (*)(A...)) {
    return {{1, kfarm_type<A>::code...}};
}

#ifdef KFARM_HOST_ENTRIES
#include <cstdio>
#include <type_traits>
#include <utility>

template <class R, class... A, size_t... I> long kfarm_apply(R (*entry)(A...), void** values, std::index_sequence<I...>) {
    // A status such as cudaError_t or cutlass::Status is 0 for success.
    if constexpr (std::is_enum_v<R> || std::is_same_v<R, int>) return (long)entry(*(std::remove_reference_t<A>*)values[I]...);
    else return (void)entry(*(std::remove_reference_t<A>*)values[I]...), 0;
}

// Returns what went wrong, or an empty text.
template <class R, class... A> const char* kfarm_call(R (*entry)(A...), void** values) {
    static char failure[512];
    try {
        long status = kfarm_apply(entry, values, std::index_sequence_for<A...>());
        if (cudaError_t error = cudaGetLastError()) snprintf(failure, sizeof failure, "%s: %s", cudaGetErrorName(error), cudaGetErrorString(error));
        else if (status) snprintf(failure, sizeof failure, "it returned the status %ld", status);
        else return "";
    } catch (...) {
        return "it threw an exception";
    }
    return failure;
}
#endif
