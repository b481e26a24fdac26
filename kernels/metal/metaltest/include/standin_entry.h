// Calls a kernel, and describes its parameters to the scheduler. mslc writes the two functions that use this.
#pragma once

extern "C" void standin_parameter(const __constant char *name, const __constant char *attribute, int index, bool used, int type, ulong size, bool writable);
extern "C" void standin_max_threads(int threads);
extern "C" void standin_constant(const __constant char *name, int index, int type, ulong size);

namespace standin {

template <typename T> using plain = metal::remove_cv_t<metal::remove_addrspace_t<T>>;

// MTLDataType. A vector's follows its scalar's, and all else counts as a struct.
template <typename T> constexpr __constant int data_type = 1;
#define STANDIN_DATA_TYPE(T, code) template <> constexpr __constant int data_type<T> = code;
STANDIN_DATA_TYPE(float, 3) STANDIN_DATA_TYPE(half, 16) STANDIN_DATA_TYPE(int, 29) STANDIN_DATA_TYPE(uint, 33)
STANDIN_DATA_TYPE(short, 37) STANDIN_DATA_TYPE(ushort, 41) STANDIN_DATA_TYPE(char, 45) STANDIN_DATA_TYPE(int8_t, 45)
STANDIN_DATA_TYPE(uchar, 49) STANDIN_DATA_TYPE(bool, 53) STANDIN_DATA_TYPE(long, 81) STANDIN_DATA_TYPE(ulong, 85) STANDIN_DATA_TYPE(__bf16, 121)
template <typename T, int N, bool P> constexpr __constant int data_type<metal::standin_vector<T, N, P>> = data_type<T> + N - 1;

template <typename T> constexpr __constant bool writable = !__is_const(T);
template <typename T> constexpr __constant bool writable<__constant T> = false;

template <typename T> struct Parameter {
  static constexpr __constant bool is_memory = false, is_writable = false;
  static constexpr __constant int type = data_type<T>, size = 0;
  static T from(const __private standin_argument *a) {
    T value;
    if constexpr (metal::standin_width<T> == 1) value = a->axes[0];
    else for (int i = 0; i < metal::standin_width<T>; i++) value[i] = a->axes[i];
    return value;
  }
};
template <typename T> struct Parameter<T *> {
  static constexpr __constant bool is_memory = true, is_writable = writable<T>;
  static constexpr __constant int type = data_type<plain<T>>, size = 0;
  static T *from(const __private standin_argument *a) { return (T *)a->pointer; }
};
template <typename T> struct Parameter<T &> : Parameter<T *> {
  static constexpr __constant int size = sizeof(T);
  static T &from(const __private standin_argument *a) { return *(T *)a->pointer; }
};

template <typename, int... I> struct Indices {};
template <typename... P, int... I> STANDIN_INLINE void call(void (*function)(P...), const __private standin_argument *arguments, Indices<int, I...>) {
  function(Parameter<plain<P>>::from(arguments + I)...);
}
template <typename... P> STANDIN_INLINE void call(void (*function)(P...), const __private standin_argument *arguments) {
  call(function, arguments, __make_integer_seq<Indices, int, sizeof...(P)>());
}

template <int I, bool IsMemory, typename... P>
STANDIN_INLINE void describe(void (*)(P...), const __constant char *name, const __constant char *attribute, int index, bool used) {
  using Described = Parameter<plain<__type_pack_element<I, P...>>>;
  static_assert(Described::is_memory == IsMemory, "a kernel's parameter is a pointer or a reference, unless its attribute names a built-in value");
  standin_parameter(name, attribute, index, used, Described::type, Described::size, Described::is_writable);
}

}  // namespace standin
